package program

import "sync/atomic"

type fusion struct{ ready atomic.Pointer[Fused] }

func (b *Bound) startFusedBuild() {}
