package decode

// block is a run of instructions that is entered only at its start.
type block struct {
	start int
	// before lists the blocks that lead to it.
	before []int
	// resumes reports that an item can be resumed at its start.
	resumes bool
}

// liveRegisters returns a kernel's Live. With it, all items can take turns in
// one set of registers, and each keeps only the few that it needs.
func liveRegisters(k *Kernel) [][]Reg {
	blocks := findBlocks(k.Code)
	readIn, writtenIn := findUses(k, blocks)
	live := make([][]Reg, len(k.Code))
	// These hold the last register that was found to be written in a block, and to be live at its start.
	written, reached := make([]Reg, len(blocks)), make([]Reg, len(blocks))
	for reg := firstFree; int(reg) < len(k.Registers); reg++ {
		if len(writtenIn[reg]) == 0 {
			continue // A constant or an argument is the same for all items.
		}
		for _, b := range writtenIn[reg] {
			written[b] = reg
		}
		for work := readIn[reg]; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if reached[b] == reg {
				continue
			}
			reached[b] = reg
			if blocks[b].resumes {
				live[blocks[b].start] = append(live[blocks[b].start], reg)
			}
			for _, earlier := range blocks[b].before {
				if written[earlier] != reg {
					work = append(work, earlier)
				}
			}
		}
	}
	return live
}

func findBlocks(code []Inst) []block {
	starts, resumes := make([]bool, len(code)+1), make([]bool, len(code)+1)
	starts[0] = true
	for at, in := range code {
		if in.Op >= Jump {
			starts[at+1] = true
		}
		if in.Op.jumps() {
			starts[in.Arg] = true
			resumes[in.Arg] = resumes[in.Arg] || int(in.Arg) <= at
		}
		if in.Op == Pause || in.Op == Barrier || in.Op == Vote || in.Op == Shuffle {
			resumes[at+1] = true
		}
	}
	var blocks []block
	blockAt := make([]int, len(code))
	for at := range code {
		if starts[at] {
			blocks = append(blocks, block{start: at, resumes: resumes[at]})
		}
		blockAt[at] = len(blocks) - 1
	}
	connect := func(from, to int) {
		b := &blocks[blockAt[to]]
		b.before = append(b.before, blockAt[from])
	}
	for at, in := range code {
		if in.Op.jumps() {
			connect(at, int(in.Arg))
		}
		goesOn := in.Op != Jump && in.Op != Return && in.Op != Unreachable
		if goesOn && starts[at+1] {
			connect(at, at+1)
		}
	}
	return blocks
}

// findUses lists for each register the blocks that read it before they write it, and those that write it.
func findUses(k *Kernel, blocks []block) (readIn, writtenIn [][]int) {
	readIn, writtenIn = make([][]int, len(k.Registers)), make([][]int, len(k.Registers))
	endsWith := func(list []int, b int) bool { return len(list) > 0 && list[len(list)-1] == b }
	b := 0
	for at, in := range k.Code {
		if b+1 < len(blocks) && blocks[b+1].start == at {
			b++
		}
		for _, reg := range [...]Reg{in.A, in.B, in.C} {
			if !endsWith(writtenIn[reg], b) && !endsWith(readIn[reg], b) {
				readIn[reg] = append(readIn[reg], b)
			}
		}
		if !endsWith(writtenIn[in.Dst], b) {
			writtenIn[in.Dst] = append(writtenIn[in.Dst], b)
		}
	}
	return readIn, writtenIn
}
