package pool

import (
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
)

// Loan is memory that a user has lent to Hoist.
type Loan struct {
	Span     driver.Span
	Kind     driver.MemoryKind
	ReadOnly bool
	// OutlivesHandles keeps the buffer open when it becomes unreachable.
	OutlivesHandles bool
	// Undo makes the driver forget the memory. Release, which is the user's, follows it. Either may be nil.
	Undo    func() error
	Release func()

	// repaid is closed once both have returned.
	repaid chan struct{}
}

// Borrow makes a buffer of a loan, which is repaid once the buffer is closed and
// idle, or else when the device closes. The caller has entered the device.
func Borrow(d *device.Device, loan *Loan) Ref {
	loan.repaid = make(chan struct{})
	b := Of(d).adopt(loan.Span, loan.ReadOnly)
	b.Kind = loan.Kind
	b.loan = loan
	r := b.newBuffer(loan.Span.Size)
	if loan.OutlivesHandles {
		b.owner = r.owner
	}
	return r
}

// repayAndUnlock has a worker repay the loan of a block that is gone. The caller
// may be polling a stream, where neither a slow driver nor a user's code may run.
func (p *Pool) repayAndUnlock(b *Block) {
	p.freeing.Add(1)
	p.mu.Unlock()
	p.dev.Go(func() {
		defer p.freeing.Done()
		b.repay()
	})
}

func (b *Block) repay() {
	loan := b.loan
	defer close(loan.repaid)
	b.forgetMemory()
	if loan.Undo != nil {
		b.dev.Freed(loan.Undo())
	}
	if loan.Release != nil {
		if err := guard.Call(loan.Release); err != nil {
			b.dev.Logger().Error("hoist: a buffer's release function failed", "device", b.dev.Props.ID, "error", err)
		}
	}
	// A handle that is kept must not keep the user's memory from the collector.
	loan.Span = driver.Span{}
	loan.Undo = nil
	loan.Release = nil
}

// awaitRepayment waits for the end of the loan of a closed block, unless commands still use it.
func (b *Block) awaitRepayment() {
	p := b.pool
	p.mu.Lock()
	// While the pool closes, it repays one loan after another, and this may be a call from an earlier one's Release.
	underWay := b.state == gone && !p.closed
	p.mu.Unlock()
	if underWay {
		<-b.loan.repaid
	}
}
