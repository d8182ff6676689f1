package symbolic

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// maxTurns is how often a loop is unrolled. That it ends by then is an obligation.
const maxTurns = 8

// state is what holds on some of the paths through one call.
type state struct {
	path   *smt.Term // the condition for taking them, from the start of the call
	locals map[ssa.Value]value
	heap   map[*variable]value
}

// frame is one call. Paths that reach the same block in the same turn of its loops are joined, so a function gives
// one formula whose size is that of its unrolled code.
type frame struct {
	function *ssa.Function
	entered  *smt.Term // the condition for making the call
	waiting  map[*ssa.BasicBlock]*state
	returned *state // whose only local is the result, under the key nil
}

// join returns the state that is a on a's paths, and b on the others. It keeps the locals and variables that both have.
func (x *executor) join(a, b *state) *state {
	if b == nil {
		return a
	}
	joined := &state{x.Or(a.path, b.path), map[ssa.Value]value{}, map[*variable]value{}}
	for name, v := range a.locals {
		if other, both := b.locals[name]; both {
			joined.locals[name] = x.choose(a.path, v, other)
		}
	}
	for place, v := range a.heap {
		if other, both := b.heap[place]; both {
			joined.heap[place] = x.choose(a.path, v, other)
		}
	}
	return joined
}

// reversePostorder lists the blocks so that, but for the edges that close a loop, each comes after its predecessors.
func reversePostorder(function *ssa.Function) (order []*ssa.BasicBlock) {
	seen := map[*ssa.BasicBlock]bool{}
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		if !seen[b] {
			seen[b] = true
			for _, next := range b.Succs {
				visit(next)
			}
			order = append(order, b)
		}
	}
	visit(function.Blocks[0])
	slices.Reverse(order)
	return order
}

// loopOf returns the blocks of the loop that starts at head, or nil if none does.
func loopOf(head *ssa.BasicBlock) (body map[*ssa.BasicBlock]bool) {
	var add func(*ssa.BasicBlock)
	add = func(b *ssa.BasicBlock) {
		if !body[b] {
			body[b] = true
			for _, previous := range b.Preds {
				add(previous)
			}
		}
	}
	for _, previous := range head.Preds {
		if head.Dominates(previous) {
			if body == nil {
				body = map[*ssa.BasicBlock]bool{head: true}
			}
			add(previous)
		}
	}
	return body
}

// inline executes a function's body on the current paths.
func (x *executor) inline(function *ssa.Function, args []value) value {
	if slices.Contains(x.stack, function) {
		panic(unknown("recursion"))
	}
	caller, outer, at := x.state, x.frame, x.at
	start := &state{x.True, map[ssa.Value]value{}, x.heap}
	for i, parameter := range function.Params {
		start.locals[parameter] = args[i]
	}
	f := &frame{function: function, entered: x.reached(), waiting: map[*ssa.BasicBlock]*state{function.Blocks[0]: start}}
	x.frame, x.stack = f, append(x.stack, function)
	x.blocks(reversePostorder(function))
	if len(f.waiting) > 0 {
		panic(unknown("a jump into a loop"))
	}
	x.state, x.frame, x.at, x.stack = caller, outer, at, x.stack[:len(x.stack)-1]
	if f.returned == nil { // Every path has failed an obligation.
		return x.zero(resultType(function))
	}
	x.heap = f.returned.heap
	return f.returned.locals[nil]
}

// blocks executes, in order, each block that some path has reached. It unrolls each loop whole before it goes on.
func (x *executor) blocks(order []*ssa.BasicBlock) {
	for _, head := range order {
		if body := loopOf(head); body == nil {
			x.block(head)
		} else if x.frame.waiting[head] != nil {
			x.loop(head, slices.DeleteFunc(slices.Clone(order), func(b *ssa.BasicBlock) bool { return !body[b] || b == head }))
		}
	}
}

func (x *executor) loop(head *ssa.BasicBlock, rest []*ssa.BasicBlock) {
	waiting, body := x.frame.waiting, append([]*ssa.BasicBlock{head}, rest...)
	var exits []*ssa.BasicBlock
	for _, b := range body {
		for _, next := range b.Succs {
			if !slices.Contains(body, next) && !slices.Contains(exits, next) {
				exits = append(exits, next)
			}
		}
	}
	// All that enter a loop with one exit arrive there, which is a much shorter formula than the list of their ways.
	arriving := waiting[head].path
	if len(exits) == 1 && waiting[exits[0]] != nil {
		arriving = x.Or(arriving, waiting[exits[0]].path)
	}
	for turn := 0; turn < maxTurns && waiting[head] != nil; turn++ {
		x.block(head)
		x.blocks(rest)
	}
	x.block(head) // It tests the loop's condition once more.
	for _, b := range body {
		if waiting[b] != nil {
			x.state = waiting[b]
			x.require("a loop takes more than 8 turns", x.False)
			delete(waiting, b)
		}
	}
	if len(exits) == 1 && waiting[exits[0]] != nil {
		waiting[exits[0]].path = arriving
	}
}

func (x *executor) block(b *ssa.BasicBlock) {
	s := x.frame.waiting[b]
	if s == nil {
		return
	}
	delete(x.frame.waiting, b)
	x.state = s
	for _, in := range b.Instrs {
		if in.Pos().IsValid() {
			x.at = in.Pos()
		}
		switch in := in.(type) {
		case *ssa.Phi: // The edge has set it.
		case *ssa.Jump:
			x.edge(b, b.Succs[0], x.True)
		case *ssa.If:
			x.edge(b, b.Succs[0], x.term(in.Cond))
			x.edge(b, b.Succs[1], x.Not(x.term(in.Cond)))
		case *ssa.Return:
			x.leave(in)
		case *ssa.Panic:
			if x.panics == nil {
				x.require("it panics", x.False)
			} else {
				x.panics = x.Or(x.panics, x.reached())
			}
		case *ssa.Store:
			x.store(x.value(in.Addr).(*pointer), x.value(in.Val))
		case ssa.Value:
			x.locals[in] = x.evaluate(in)
		default:
			panic(unknown("the statement %s", in))
		}
	}
}

// edge sends the paths on which a condition holds to a block, with the locals that the block can see.
func (x *executor) edge(from, to *ssa.BasicBlock, condition *smt.Term) {
	next := &state{x.And(x.path, condition), maps.Clone(x.locals), maps.Clone(x.heap)}
	if next.path == x.False {
		return
	}
	maps.DeleteFunc(next.locals, func(name ssa.Value, _ value) bool {
		in, isInstruction := name.(ssa.Instruction)
		return isInstruction && (in.Block() == to || !in.Block().Dominates(to) || !usedOutsideItsBlock(name, in.Block()))
	})
	for _, in := range to.Instrs {
		if phi, ok := in.(*ssa.Phi); ok {
			next.locals[phi] = x.value(phi.Edges[slices.Index(to.Preds, from)])
		}
	}
	x.frame.waiting[to] = x.join(next, x.frame.waiting[to])
}

func usedOutsideItsBlock(v ssa.Value, own *ssa.BasicBlock) bool {
	return slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		_, isPhi := use.(*ssa.Phi)
		return isPhi || use.Block() != own
	})
}

func (x *executor) leave(in *ssa.Return) {
	results := &record{}
	for _, result := range in.Results {
		results.parts = append(results.parts, x.value(result))
	}
	done := &state{x.path, map[ssa.Value]value{nil: results}, x.heap}
	if len(results.parts) == 1 {
		done.locals[nil] = results.parts[0]
	}
	x.frame.returned = x.join(done, x.frame.returned)
}

func (x *executor) value(v ssa.Value) value {
	if c, ok := v.(*ssa.Const); ok {
		return x.constant(c)
	}
	known, ok := x.locals[v]
	if !ok {
		panic(unknown("the global or function value %s", v.Name()))
	}
	return known
}

func (x *executor) term(v ssa.Value) *smt.Term { return x.value(v).(scalar).Term }
