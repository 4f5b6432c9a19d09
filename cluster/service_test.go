package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"math/big"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/queue"
)

func TestTheFirstToJoinSetsTheServiceUp(t *testing.T) {
	r := newRig(t)
	var waits []func() *store
	for i := range 4 {
		conn := r.connect()
		waits = append(waits, background(t, func() *store {
			s, err := NewService[int, int](r.ctx, conn, "raced", ServiceOptions{AckWait: time.Duration(i+1) * time.Minute})
			if !assert.NoError(t, err) {
				return &store{}
			}
			return s.store
		}))
	}
	for _, wait := range waits {
		assert.Equal(t, waits[0]().ackWait, wait().ackWait)
		assert.Equal(t, 1, wait().replicas)
	}
	_, err := NewService[int, int](r.ctx, r.connect(), "replicated", ServiceOptions{Replicas: 3})
	assert.ErrorContains(t, err, "not supported in non-clustered mode")
}

func TestAServerWithoutJetStreamIsRefused(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.JetStream = false })
	_, err := NewService[int, int](r.ctx, r.connect(), "square", ServiceOptions{})
	assert.ErrorIs(t, err, jetstream.ErrJetStreamNotEnabled)
}

// user has the permissions that the manual lists for the service echo, less those denied.
func user(name string, denyPublish, denySubscribe []string) *server.User {
	return &server.User{Username: name, Password: "secret", Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{"hoist.echo.>", "$JS.API.>", "$JS.ACK.>", "$JS.FC.>", "$O.>"}, Deny: denyPublish},
		Subscribe: &server.SubjectPermission{Allow: []string{"hoist.echo.done.>", "_INBOX.>"}, Deny: denySubscribe},
	}}
}

func TestTheConnectionsTLSAndCredentialsApply(t *testing.T) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	r := newRig(t, func(o *server.Options) {
		o.TLSConfig = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
		o.TLSTimeout = 60
		o.Users = []*server.User{user("hoist", nil, nil)}
	})
	r.client = []nats.Option{nats.Secure(&tls.Config{RootCAs: roots}), nats.UserInfo("hoist", "secret")}
	serve(r, join[[]byte, []byte](r, "echo"), ServeOptions[[]byte]{}, echo)
	s := join[[]byte, []byte](r, "echo")
	// The second is large enough for the server to ask for flow control.
	inputs := [][]byte{{1}, make([]byte, 4<<20)}
	got := collect(Map(r.ctx, s, slices.Values(inputs), MapOptions{}))
	require.NoError(t, got.err)
	assert.True(t, slices.EqualFunc(inputs, got.values, slices.Equal))
	state, err := s.store.conn.TLSConnectionState()
	require.NoError(t, err)
	assert.True(t, state.HandshakeComplete)
	assert.NoError(t, s.store.conn.LastError())
}

func TestADeniedPermissionIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		publish, subscribe []string
		worker             bool
		want               string
	}{
		"api":           {publish: []string{"$JS.API.>"}, want: "$JS.API.INFO"},
		"inbox":         {subscribe: []string{"_INBOX.>"}, want: "_INBOX."},
		"items":         {publish: []string{"hoist.echo.data.>"}, want: "hoist.echo.data."},
		"objects":       {publish: []string{"$O.>"}, want: "$O.HOIST_echo_"},
		"announcements": {subscribe: []string{"hoist.>"}, want: "hoist.echo.done."},
		"pulls":         {publish: []string{"$JS.API.CONSUMER.MSG.NEXT.>"}, worker: true, want: "MSG.NEXT"},
		"results":       {publish: []string{"hoist.>"}, worker: true, want: ".result"},
		"acks":          {publish: []string{"$JS.ACK.>"}, worker: true, want: "$JS.ACK."},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(o *server.Options) {
				o.Users = []*server.User{user("full", nil, nil), user("limited", c.publish, c.subscribe)}
			})
			inputs := slices.Values([][]byte{{1}, make([]byte, testPayload)})
			s, err := NewService[[]byte, []byte](r.ctx, r.connect(nats.UserInfo("limited", "secret")), "echo", r.service)
			if err == nil && c.worker {
				begin(r, Map(r.ctx, join[[]byte, []byte](r, "echo", nats.UserInfo("full", "secret")), inputs, MapOptions{}))
				err = Serve(r.ctx, s, newQueue(t), ServeOptions[[]byte]{}, echo)
			} else if err == nil {
				err = collect(Map(r.ctx, s, inputs, MapOptions{})).err
			}
			assert.ErrorIs(t, err, nats.ErrPermissionViolation)
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func TestFullStorageEndsAMapAndCanBeFreed(t *testing.T) {
	for name, c := range map[string]struct{ in, out int }{
		"inputs": {testPayload / 2, 1}, "results": {1, testPayload / 2}, "large inputs": {4 * testPayload, 1}, "large results": {1, 4 * testPayload},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(o *server.Options) { o.JetStreamMaxStore = 8 * testPayload })
			s := join[[]byte, []byte](r, "big")
			stop := func() {}
			if c.out > 1 {
				stop = serve(r, s, ServeOptions[[]byte]{}, func(*queue.Job, []byte) ([]byte, error) { return make([]byte, c.out), nil })
			}
			inputs := slices.Repeat([][]byte{make([]byte, c.in)}, 40)
			err := collect(Map(r.ctx, s, slices.Values(inputs), MapOptions{Name: "run"})).err
			require.ErrorContains(t, err, "resource")
			stop()
			require.NoError(t, Remove(r.ctx, s, "run"))
			requireNothingStored(t, s.store)
		})
	}
}

func TestAClosedConnectionOrADeletedServiceEndsBothSides(t *testing.T) {
	for name, harm := range map[string]func(*rig, *store) (want string){
		"closed": func(_ *rig, s *store) string {
			s.conn.Close()
			return "connection closed"
		},
		"deleted": func(r *rig, s *store) string {
			require.NoError(r.t, s.js.DeleteStream(r.ctx, s.streamName()))
			return "stream not found"
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s, q := join[int, int](r, "square"), newQueue(t)
			started := make(chan struct{})
			worker := background(t, func() error {
				return Serve(r.ctx, s, q, ServeOptions[int]{}, func(j *queue.Job, _ int) (int, error) {
					close(started)
					return 0, block(j)
				})
			})
			producer := begin(r, Map(r.ctx, s, upTo(1), MapOptions{}))
			receive(r, started)
			want := harm(r, s.store)
			assert.ErrorContains(t, producer().err, want)
			assert.ErrorContains(t, worker(), want)
		})
	}
}

func TestWorkGoesOnAfterTheServerRestarts(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Second
	serve(r, join[int, int](r, "square"), ServeOptions[int]{}, square)
	s := join[int, int](r, "square")
	requireSquares(t, 300, collect(Map(r.ctx, s, upTo(300), MapOptions{Window: 32, Progress: func(done int) {
		if done == 100 {
			r.stop()
			r.start()
		}
	}})))
	requireNothingStored(t, s.store)
}

func TestAProducerGivesUpOnAServerThatStaysAway(t *testing.T) {
	r := newRig(t)
	r.service.Timeout = 2 * time.Second
	s := join[int, int](r, "square")
	wait := begin(r, Map(r.ctx, s, upTo(3), MapOptions{Name: "run"}))
	r.awaitStored(s.store, "data.>", 3)
	r.stop()
	require.ErrorIs(t, wait().err, nats.ErrTimeout)
	require.ErrorContains(t, wait().err, "NATS was unavailable")
	r.start()
	assert.Equal(t, 3, stored(r.ctx, join[int, int](r, "square").store, "data.>"))
}
