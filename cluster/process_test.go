package cluster

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/queue"
)

// roleVariable makes the test binary a server, a worker or a producer. It holds a role, in JSON.
const roleVariable = "HOIST_TEST_CLUSTER_ROLE"

type role struct {
	// A server has a name, a folder, and a route to another server.
	Server, Dir, Route string
	// The others have servers to connect to.
	URL     string
	AckWait time.Duration
	// A producer has items. It prints each result, unless it only measures.
	Items   int
	Batch   string
	Measure bool
	// StallAt, if set, is the item from which a worker or a producer stands still.
	StallAt int
	// DieAt, if set, is the item at which a worker ends its process.
	DieAt int
}

// A load is an input or a result. Some are too large for a message.
type load struct {
	N       int
	Padding []byte
}

func play(text string) {
	var r role
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		log.Fatal(err)
	}
	go func() {
		// The test holds the other end, so no process outlives it.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	if r.Server != "" {
		r.runServer()
		return
	}
	conn := must(nats.Connect(r.URL, nats.MaxReconnects(-1), nats.Timeout(time.Minute)))
	s := must(NewService[load, load](context.Background(), conn, "square", ServiceOptions{AckWait: r.AckWait}))
	if r.Items > 0 {
		r.produce(s)
	} else {
		r.work(s)
	}
}

func (r role) runServer() {
	s := must(server.NewServer(&server.Options{
		ServerName: r.Server, Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: r.Dir, MaxPayload: testPayload,
		Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT},
		Routes:  server.RoutesFromStr("nats://" + r.Route),
	}))
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		log.Fatal("the server did not start")
	}
	fmt.Println(s.ClientURL(), s.ClusterAddr())
	s.WaitForShutdown()
}

func (r role) work(s *Service[load, load]) {
	_, q, err := openQueue()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	log.Fatal(Serve(context.Background(), s, q, ServeOptions[load]{Attempts: 1}, func(j *queue.Job, in load) (load, error) {
		if r.DieAt > 0 && in.N == r.DieAt {
			os.Exit(1)
		}
		if r.StallAt > 0 && in.N >= r.StallAt {
			fmt.Println("stalled")
			return load{}, block(j)
		}
		return load{in.N * in.N, in.Padding}, nil
	}))
}

func (r role) padding(n int) []byte {
	if r.Measure || n%1000 != 999 {
		return nil
	}
	return bytes.Repeat([]byte{byte(n)}, 3*testPayload)
}

func (r role) produce(s *Service[load, load]) {
	inputs := func(yield func(load) bool) {
		for n := 0; n < r.Items && yield(load{n, r.padding(n)}); n++ {
		}
	}
	start, n := time.Now(), 0
	for out, err := range Map(context.Background(), s, inputs, MapOptions{Name: r.Batch}) {
		if err != nil || out.N != n*n || !bytes.Equal(out.Padding, r.padding(n)) {
			log.Fatalf("item %d gave %d, %v", n, out.N, err)
		}
		if !r.Measure {
			fmt.Println(out.N)
		}
		n++
		if n == r.StallAt {
			select {}
		}
	}
	if r.Measure {
		fmt.Println(float64(n)/time.Since(start).Seconds(), peakKiB())
	}
}

// peakKiB returns the most memory that the process has had resident, where Linux tells that.
func peakKiB() (size int) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &size)
	return size
}

type process struct {
	t     testing.TB
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

// spawn starts a process, which is killed when ctx or the test ends.
func spawn(ctx context.Context, t testing.TB, r role) *process {
	cmd := exec.CommandContext(ctx, must(os.Executable()))
	cmd.Env = append(cmd.Environ(), roleVariable+"="+string(must(json.Marshal(r))))
	cmd.Stderr = t.Output()
	must(cmd.StdinPipe())
	p := &process{t, cmd, bufio.NewScanner(must(cmd.StdoutPipe()))}
	require.NoError(t, cmd.Start())
	t.Cleanup(p.kill)
	return p
}

func (p *process) line() string {
	p.t.Helper()
	require.True(p.t, p.lines.Scan(), "a process ended early")
	return p.lines.Text()
}

// kill sends SIGKILL, and waits. It does nothing to a process that has ended.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// spawnServers starts a cluster of three, and returns them by name, and their URLs.
func spawnServers(ctx context.Context, t testing.TB) (map[string]*process, string) {
	// JetStream wants a route from every server. The first has no peer yet, and gets one that never answers.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { silent.Close() })
	servers, route := map[string]*process{}, silent.Addr().String()
	var urls []string
	for _, name := range []string{"a", "b", "c"} {
		servers[name] = spawn(ctx, t, role{Server: name, Dir: t.TempDir(), Route: route})
		var url string
		url, route, _ = strings.Cut(servers[name].line(), " ")
		urls = append(urls, url)
	}
	return servers, strings.Join(urls, ",")
}
