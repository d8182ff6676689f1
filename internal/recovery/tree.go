package recovery

import "slices"

// tree is what the sources hold together.
type tree struct {
	sources  []Source
	nodes    []node // by ID
	branches []branch
}

// node is what the copies of one record show. It is zero unless one of them fits the chain.
type node struct {
	parent ID
	kind   Kind
	redone bool // a copy can be read, and has not been refused
	sound  bool // a copy has not failed the audit
	rooted bool // it is on a branch
	// The sound records that follow one record form a list.
	child, sibling ID
	first          Place // of the first sound copy
}

// branch is a run of sound records from a genesis record to one that no sound record follows. Its index is their number.
type branch []ID

// has reports whether the branch has this record or, for None, any record of this number.
func (b branch) has(sequence int64, id ID) bool {
	return sequence >= 0 && sequence < int64(len(b)) && (id == None || b[sequence] == id)
}

// beginsWith reports whether the records are sound, and are the first of the branch.
func (b branch) beginsWith(records []Record) bool {
	return slices.EqualFunc(b[:min(len(b), len(records))], records, func(id ID, r Record) bool { return r.isSound(id) })
}

func (r Record) isSound(id ID) bool { return r.ID == id && r.Parent != None && !r.Unsound }

func (t tree) at(p Place) Record { return t.sources[p.Source].Records[p.Index] }

// grow finds the branches. It refuses unless there is one, and all have the same genesis record.
func grow(sources []Source) (tree, error) {
	highest := Start
	for _, s := range sources {
		for _, r := range s.Records {
			highest = max(highest, r.ID, r.Parent)
		}
	}
	t := tree{sources: sources, nodes: make([]node, highest+1)}
	var genesis []Place
	for i, s := range sources {
		for j, r := range s.Records {
			if r.Parent == Start {
				genesis = append(genesis, Place{i, j})
			}
			if r.Parent != None {
				t.add(r, Place{i, j})
			}
		}
	}
	for _, p := range genesis {
		if t.at(p).ID != t.at(genesis[0]).ID {
			return t, refuse(Foreign, "%s is of another store than %s", sources[p.Source].Name, sources[genesis[0].Source].Name)
		}
	}
	if t.nodes[Start].child == None {
		return t, refuse(NoGenesis, "no copy has a sound first record")
	}
	t.branches = t.branchesFrom(nil, t.nodes[Start].child)
	return t, nil
}

func (t tree) add(r Record, at Place) {
	n := &t.nodes[r.ID]
	n.parent, n.kind, n.redone = r.Parent, r.Kind, n.redone || !r.Refused && r.Kind != Unknown
	if !n.sound && !r.Unsound {
		n.sound, n.first = true, at
		n.sibling, t.nodes[r.Parent].child = t.nodes[r.Parent].child, r.ID
	}
}

// branchesFrom returns the branches that go on from b with that record, or with one of its later siblings.
func (t tree) branchesFrom(b branch, next ID) (all []branch) {
	for ; next != None; next = t.nodes[next].child {
		if sibling := t.nodes[next].sibling; sibling != None {
			all = append(all, t.branchesFrom(slices.Clone(b), sibling)...)
		}
		b, t.nodes[next].rooted = append(b, next), true
	}
	return append(all, b)
}

// merit orders the branches: by how far each follows a server, by how many floors it has, and by how far it follows
// each source in turn.
func (t tree) merit(b branch, floors []Floor) []int64 {
	var server, held int64
	var followed []int64
	for _, f := range floors {
		if b.has(f.Sequence, f.ID) {
			held++
		}
	}
	for _, s := range t.sources {
		var last int64
		for _, r := range s.Records {
			if r.ID != None && b.has(r.Sequence, r.ID) {
				last = r.Sequence
			}
		}
		if followed = append(followed, last); s.Role == Server {
			server = last
		}
	}
	return append([]int64{server, held}, followed...)
}

// spans says where to read a branch. It stays with a source for as long as that has the next record.
func (t tree) spans(b branch) (spans []Span) {
	for len(b) > 0 {
		span := Span{t.nodes[b[0]].first, 0}
		for _, r := range t.sources[span.Source].Records[span.Index:] {
			if len(b) == 0 || !r.isSound(b[0]) {
				break
			}
			span.Count, b = span.Count+1, b[1:]
		}
		spans = append(spans, span)
	}
	return spans
}
