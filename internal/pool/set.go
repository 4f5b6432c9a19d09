package pool

// Set counts held Refs by block, so that a command can reserve each block once.
type Set struct {
	members []member
	index   map[*Block]int
}

type member struct {
	ref   Ref
	count int
}

// Add counts each of refs.
func (s *Set) Add(refs []Ref) {
	for _, r := range refs {
		i, ok := s.index[r.owner.block]
		if !ok {
			if s.index == nil {
				s.index = map[*Block]int{}
			}
			i, s.members = len(s.members), append(s.members, member{ref: r})
			s.index[r.owner.block] = i
		}
		s.members[i].count++
	}
}

// Remove undoes Add.
func (s *Set) Remove(refs []Ref) {
	for _, r := range refs {
		i, last := s.index[r.owner.block], len(s.members)-1
		if s.members[i].count--; s.members[i].count > 0 {
			continue
		}
		s.index[s.members[last].ref.owner.block] = i
		s.members[i], s.members[last] = s.members[last], member{}
		s.members = s.members[:last]
		delete(s.index, r.owner.block)
	}
}

// Use reserves every block for a's command.
func (s *Set) Use(a *Access) error {
	for i := range s.members {
		if _, err := s.members[i].ref.UsePeer(a); err != nil {
			return err
		}
	}
	return nil
}
