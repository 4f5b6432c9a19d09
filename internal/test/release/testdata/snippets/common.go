// What every snippet of the manual may use without importing or declaring it.
package main

import (
	"context"
	"errors"
	"expvar"
	"fmt"
	"log"
	"log/slog"
	"math"
	"math/bits"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/bench"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/globals"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

var (
	ctx context.Context
	err error
	n   int

	eng           *engine.Engine
	dev           devices.Device
	s             *queue.Stream
	q             *queue.JobQueue
	prog          *kernels.Program
	kernel, saxpy *kernels.Kernel

	image, spirv, ptx []byte
	x, y              memory.Buffer[float32]
	xs, ys            []float32
)
