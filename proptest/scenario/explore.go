package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tac/tac/impl/machinetest"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// World is a scenario that goes on, after its own steps, with its moves in every order and any number of times.
type World struct {
	Scenario
	Moves []Step
	// Versions is how many more snapshots, and how many more standing plans, the moves may install.
	Versions int
	// Deep also goes on from each near miss that is accepted, with the moves and with moves that repeat its value. It
	// tries more near misses, and varies every field of the root's messages, not only their version, audience and roles.
	Deep bool
}

// Exploration is what [World.Explore] found.
type Exploration struct {
	// States counts those that the moves reach. Beyond counts those that lie behind an accepted near miss.
	States, Beyond int
	// Transitions counts the tries that changed the state, and Tries all of them.
	Transitions, Tries int
	// Answers counts each answer.
	Answers map[string]int
	// Each of the States lies on one of the Paths, of which the shorter come first. Root is their root key.
	Paths []Path
	Root  *wire.PublicKey
	// Failure is a shortest scenario that fails, if the error is a *[Violation].
	Failure *Scenario
}

// Path is a sequence of moves, with the log that it writes.
type Path struct {
	Scenario
	Log []storage.Entry
}

// Answers lists every word with which the specification answers a message or a dispatch.
func Answers() []string {
	answers := formats().Answers
	return slices.Concat(answers.Outcomes, answers.Reasons, answers.Refusals)
}

// state is a state of the machine and of the oracle, with the first path that led to it.
type state struct {
	pair
	provisioned provisioned
	messages    []*wire.Message // of the log
	path        []Step
	miss        *Step // the near miss on the path, if there is one
	digest      machinetest.Digest
}

type stateKey struct {
	machine machinetest.Digest
	model   string
	missed  bool
}

type explorer struct {
	World
	Exploration
	identity    storage.Identity
	limits      provisioned
	seen        map[stateKey]bool
	queue       []*state
	prepared    map[occasion][]*move
	permissions permissions
	signatures  map[signature]bool
}

// Explore visits every state that the world can reach, breadth first, with the real machine in lockstep with the oracle.
// Two states are the same if both the machine's fields and the oracle's are. In each it tries every move and each near miss of it.
func (w World) Explore(ctx context.Context) (Exploration, error) {
	all := w.Scenario
	all.Steps = slices.Concat(w.Steps, w.Moves)
	if err := all.Check(); err != nil {
		return Exploration{}, err
	}
	root := w.key("root").Public()
	x := &explorer{
		World: w, Exploration: Exploration{Answers: map[string]int{}, Root: root}, identity: storage.Identity{Audience: audience, Root: root},
		seen: map[stateKey]bool{}, prepared: map[occasion][]*move{}, permissions: permissions{}, signatures: map[signature]bool{},
	}
	err := x.start()
	for err == nil && len(x.queue) > 0 {
		s := x.queue[0]
		x.queue[0], x.queue = nil, x.queue[1:]
		err = errors.Join(x.expand(s), ctx.Err())
	}
	return x.Exploration, err
}

func (x *explorer) start() error {
	s := &state{pair: pair{machinetest.New(access.Key{}, x.identity), oracle.NewConsumer(audience, x.Root.Hex())}}
	for _, step := range slices.Concat(x.opening(), x.Steps) {
		next, err := x.step(s, s.clone(), x.move(step, s.provisioned, s.machine), true)
		if err != nil {
			return err
		} else if next == nil {
			return fmt.Errorf("the step %s changes nothing", step)
		}
		s = next
	}
	x.limits = provisioned{grantsVersion: s.provisioned.grantsVersion + int64(x.Versions), seriesVersion: s.provisioned.seriesVersion + int64(x.Versions)}
	x.Transitions, x.Tries = 0, 0
	return x.arrive(s, s)
}

func (x *explorer) scenario(path []Step) Scenario {
	s := x.Scenario
	s.Memory, s.Steps = true, path[min(len(path), len(x.opening())):]
	return s
}

// fail notes the scenario that ends in a failure.
func (x *explorer) fail(path []Step, err error) error {
	x.Failure = new(x.scenario(path))
	return fmt.Errorf("step %d %s: %w", len(x.Failure.Steps), path[len(path)-1], err)
}

// occasion is all that the tries of one of the world's moves depend on.
type occasion struct {
	move        int
	provisioned string // only for a snapshot or a standing plan
	miss        *Step
}

// tries returns a move of the world, followed by its near misses. Behind a near miss, it is followed by its repetition of that.
func (x *explorer) tries(s *state, number int, miss *Step) (moves []*move, err error) {
	step, key := x.Moves[number], occasion{move: number, miss: miss}
	if step.Do == Grants || step.Do == Series {
		key.provisioned = fmt.Sprint(s.provisioned)
	}
	if x.prepared[key] != nil {
		return x.prepared[key], nil
	}
	if miss != nil {
		if moves, err = x.tries(s, number, nil); err != nil {
			return nil, err
		}
		x.prepared[key] = moves[:1:1]
		if echo := x.repeat(step, *miss); len(echo.Set) > len(step.Set) {
			x.prepared[key] = append(x.prepared[key], x.move(echo, s.provisioned, s.machine))
		}
		return x.prepared[key], nil
	}
	moves = []*move{x.move(step, s.provisioned, s.machine)}
	for _, step := range x.nearMisses(step, s.provisioned.after(step), x.varies(step), x.Deep || x.Wide) {
		if m := x.move(step, s.provisioned, s.machine); m.refusal == "" {
			moves = append(moves, m)
		} else if _, err := x.step(s, s.clone(), m, false); err != nil { // The parser's answer is the same in every state.
			return nil, err
		}
	}
	x.prepared[key] = moves
	return moves, nil
}

// repeat gives a move the value of a near miss, in its field of the same name. A list such as "subjects" gives its first
// member to "subject".
func (x *explorer) repeat(step, miss Step) Step {
	if step.Set != nil || !slices.Contains(slotted, step.Do) && step.Do != Dispatch {
		return step
	}
	for _, path := range slices.Sorted(maps.Keys(miss.Set)) {
		value := miss.Set[path]
		name := path[strings.LastIndex(path, ".")+1:]
		if list, isList := value.([]any); isList && len(list) > 0 {
			name, value = strings.TrimSuffix(name, "s"), list[0]
		}
		for _, p := range x.places(step) {
			if p.Name == name && p.allows(value) && x.varies(step)(p.path) && (step.Do != Dispatch || p.Type != "digest") {
				step = step.with(Fields{p.path: value})
			}
		}
	}
	return step
}

// varies says which fields of a move have their near misses tried.
func (x *explorer) varies(step Step) func(path string) bool {
	var paths []string
	switch {
	case step.Do == Dispatch:
		paths = []string{"episode", "visit", "role", "operation", "resource", "payload_digest"}
	case !step.Do.isMessage():
		paths = []string{"episode", "visit", "role"}
	case !slices.Contains(slotted, step.Do) && !x.Deep:
		paths = []string{"version", "audience", "roles"}
	default:
		return func(path string) bool { return !strings.HasPrefix(path, "agents."+deputy) }
	}
	return func(path string) bool { return slices.Contains(paths, path) }
}

func (x *explorer) expand(s *state) error {
	waiting, trial := len(x.queue), s.clone()
	for number, step := range x.Moves {
		if step.Do == Grants && s.provisioned.grantsVersion >= x.limits.grantsVersion || step.Do == Series && s.provisioned.seriesVersion >= x.limits.seriesVersion {
			continue
		}
		moves, err := x.tries(s, number, s.miss)
		if err != nil {
			return err
		}
		for i, m := range moves {
			next, err := x.step(s, trial, m, i == 0 || x.Deep)
			if err != nil {
				return err
			} else if next == nil {
				continue
			}
			if trial = s.clone(); i > 0 && s.miss == nil {
				next.miss = &m.Step
			}
			if i == 0 || x.Deep {
				if err := x.arrive(s, next); err != nil {
					return err
				}
			}
		}
	}
	if trial.machine.Digest() != s.digest {
		return x.fail(s.path, check.Violated("a step that is refused here changes the machine"))
	}
	if s.miss == nil && !slices.ContainsFunc(x.queue[waiting:], func(next *state) bool { return next.miss == nil }) {
		x.Paths = append(x.Paths, Path{x.scenario(s.path), s.machine.Log})
	}
	return nil
}

// step tries a move on a copy of a state. It returns nil if nothing changes. A state that is followed is checked further.
func (x *explorer) step(s *state, trial pair, m *move, followed bool) (next *state, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = check.Violated("it panics: %v", failure)
		}
		if err != nil {
			err = x.fail(append(slices.Clip(s.path), m.Step), err)
		}
	}()
	written, answer, err := trial.try(m)
	x.Tries++
	if x.Answers[answer]++; err != nil || written == nil {
		return nil, err
	}
	x.Transitions++
	next = &state{pair: trial, provisioned: s.provisioned, messages: slices.Clip(s.messages), path: append(slices.Clip(s.path), m.Step), miss: s.miss}
	if !followed {
		return next, nil
	}
	if answer == string(wire.Installed) {
		next.provisioned = provisionedIn(next.model, m.changed)
	}
	for i, entry := range written {
		parsed := m.parsed
		if i > 0 || parsed == nil {
			if parsed, err = entry.Record().Parse(); err != nil {
				return nil, err
			}
		}
		next.messages = append(next.messages, parsed)
	}
	next.digest = next.machine.Digest()
	return next, errors.Join(x.checkPropositions(next.messages, Coverage{}, x.signatures), x.comparePermission(s, m))
}

// comparePermission adds the permission that a dispatch had to those that are compared with each other. The grounds
// do not show a window's visits, or a key that has changed its id.
func (x *explorer) comparePermission(s *state, m *move) error {
	if m.Do != Dispatch || x.Controller.Window > 0 || s.miss != nil && s.miss.Do != Receipt && s.miss.Do != Request {
		return nil
	}
	basis, err := s.machine.Permit(m.order)
	if err != nil {
		return err
	}
	return x.permissions.add(groundsOf(s, m.order.Slot), basis)
}

// arrive queues a state unless it is known. The log of a new one must give it again, however it is read.
func (x *explorer) arrive(from, s *state) error {
	key := stateKey{s.digest, s.model.Fingerprint(), s.miss != nil}
	if x.seen[key] || x.seen[stateKey{key.machine, key.model, false}] {
		return nil
	}
	x.seen[key], x.queue = true, append(x.queue, s)
	var err error
	if s.miss != nil {
		x.Beyond++
	} else {
		x.States++
		err = s.compareRestarts(x.identity, s.digest)
	}
	if written := s.machine.Log[len(from.machine.Log):]; err == nil && len(written) > 0 {
		err = cmp.Or(s.compareFollower(from.machine.Clone(), s.digest), compareAuditor(from.machine.Clone(), written, s.messages[len(from.messages)]))
	}
	if err != nil {
		return x.fail(s.path, err)
	}
	return nil
}
