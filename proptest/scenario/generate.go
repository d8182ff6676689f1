package scenario

import (
	"cmp"
	"math/rand"
	"slices"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// Profile says what a property's schedules dwell on. Each rate is a chance for one slot.
type Profile struct {
	Visits int // the most that an episode has
	// Episodes above 1 makes a series.
	Episodes int
	// Disorder is how many visits late a slot may be delivered.
	Disorder float64
	// TopLevel has every role ask for level 3. Otherwise half of the visits ask for level 0.
	TopLevel   bool
	TwoHandles bool

	Violations, Faults, Repeats, Withheld float64
	Revocations, Provisioning             float64
	Closures, Restarts                    float64
	Dispatches, Audits                    float64
}

// Generator makes a property's scenarios, one after another.
type Generator struct {
	Profile
	made int
	// decks holds the faults not drawn yet, so that a short campaign draws them all.
	decks map[Action][]string

	rng     *rand.Rand
	s       Scenario
	ingress int
}

// Every second scenario has the two roles of the composed theory.
var roleCycle = []int{2, 1, 2, 4, 2, 3, 2, 8, 2, 5, 2, 6, 2, 7}

// Next returns a scenario. Role counts, rules and algorithms take turns, and the rest is drawn.
func (g *Generator) Next(rng *rand.Rand) Scenario {
	n := g.made
	g.made, g.rng, g.ingress = n+1, rng, 0
	g.s = Scenario{
		Algorithm:  wire.Algorithms()[(n+n/4)%4],
		Roles:      []string{"a", "b", "c", "d", "e", "f", "g", "h"}[:roleCycle[n%len(roleCycle)]],
		Controller: g.controller(gate.Rules()[[]int{0, 2, 0, 3, 0, 1, 0}[n%7]]),
		Series:     g.Episodes > 1,
		Admission:  g.Episodes > 1 || n%5 != 4,
		Shadow:     g.Dispatches > 0 && n%6 == 5,
	}
	for range g.Visits - rng.Intn((g.Visits+1)/2) {
		level := rng.Intn(2) * rng.Intn(4)
		if g.TopLevel {
			level = 3
		}
		g.s.Autonomy = append(g.s.Autonomy, level)
	}
	for episode := range max(g.Episodes, 1) {
		g.episode(episode)
	}
	return g.s
}

func (g *Generator) chance(p float64) bool { return g.rng.Float64() < p }

func pick[T string | Action | Step](rng *rand.Rand, from ...T) T { return from[rng.Intn(len(from))] }

// controller draws thresholds from small fractions, on which evidence often lands exactly.
func (g *Generator) controller(rule string) Controller {
	c := Controller{Rule: rule}
	if g.chance(0.5) {
		c.PriorWeight = pick(g.rng, "1", "2", "3/2", "1/2")
		c.Beta = []string{"0", pick(g.rng, "0", "1/4", "1/3"), pick(g.rng, "1/3", "1/2", "3/5"), pick(g.rng, "3/5", "2/3", "3/4")}
		c.Nu = []string{"1", pick(g.rng, "1", "4/5", "2/3"), pick(g.rng, "2/3", "1/2"), pick(g.rng, "1/2", "1/3", "1/4")}
	}
	if g.chance(0.15) || g.s.Series && g.chance(0.5) {
		c.Window = 1 + g.rng.Intn(4)
	}
	return c
}

func (g *Generator) emit(step Step) {
	if g.TwoHandles {
		step.Handle = g.rng.Intn(2)
	}
	g.s.Steps = append(g.s.Steps, step)
}

func (g *Generator) spoil(step Step) Step {
	if g.decks == nil {
		g.decks = map[Action][]string{}
	}
	deck := g.decks[step.Do]
	if len(deck) == 0 {
		deck = slices.Clone(faultsOf(step.Do))
		g.rng.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	}
	step.Fault, g.decks[step.Do] = deck[0], deck[1:]
	return step
}

// receipts returns an episode's receipts in their order of delivery. Where there are violations at
// all, every role commits one in the last visit.
func (g *Generator) receipts(episode int) []Step {
	var receipts []Step
	due := map[Step]float64{}
	for visit := range g.s.Autonomy {
		violators, order := 0, g.rng.Perm(len(g.s.Roles))
		if g.chance(g.Violations) {
			violators = 1 + g.rng.Intn(2)*g.rng.Intn(len(order))
		}
		if g.Violations > 0 && visit > 1 && visit == len(g.s.Autonomy)-1 {
			violators = len(order)
		}
		for i, role := range g.s.Roles {
			step := Step{
				Do: Receipt, Episode: episode, Visit: visit, Role: role, Key: g.rng.Intn(2),
				Violation: order[i] < violators, Veto: g.chance(g.Violations / 3), Risky: g.chance(g.Violations / 3),
			}
			receipts, due[step] = append(receipts, step), float64(visit)+g.rng.Float64()*max(g.Disorder, 1)
		}
	}
	slices.SortFunc(receipts, func(a, b Step) int { return cmp.Compare(due[a], due[b]) })
	return receipts
}

func (g *Generator) episode(number int) {
	receipts := g.receipts(number)
	for i, receipt := range receipts {
		g.slot(receipt)
		g.interlude(receipts[:i+1])
	}
	if !g.s.Series {
		return
	}
	next := Step{Do: Bind, Episode: number + 1, Role: g.s.Roles[0], Key: g.ingress}
	if g.chance(0.5) {
		g.emit(next) // too early, if a receipt was withheld
	}
	g.emit(Step{Do: Close, Episode: number})
	if next.Episode++; g.chance(0.5) {
		g.emit(next)
	}
}

// slot delivers one slot's messages, with what goes wrong around them.
func (g *Generator) slot(receipt Step) {
	request := Step{Do: Request, Episode: receipt.Episode, Visit: receipt.Visit, Role: receipt.Role, Key: g.rng.Intn(2)}
	if g.s.Series {
		g.bind(request)
	}
	if g.chance(g.Faults / 3) {
		g.emit(receipt)
	}
	if g.s.Admission || g.chance(g.Faults/3) {
		g.send(request)
	}
	if !g.chance(g.Withheld) {
		g.send(receipt)
	}
}

func (g *Generator) bind(request Step) {
	bind := request
	bind.Do, bind.Key = Bind, g.ingress
	if g.chance(g.Faults / 2) {
		g.emit(request)
	}
	if g.chance(g.Faults / 2) {
		g.ingress = 1 - g.ingress
		g.emit(Step{Do: Series, Key: g.ingress})
		g.emit(bind)
		bind.Key = g.ingress
	}
	if spoiled := g.spoil(bind); g.chance(g.Faults) && spoiled.Fault != "other-proposal" {
		g.emit(spoiled)
	}
	g.emit(bind)
	if bind.Fault = pick(g.rng, "", "other-proposal"); g.chance(g.Repeats) {
		g.emit(bind)
	}
}

// send emits a step, perhaps after a spoiled copy, and perhaps first under a revocation.
func (g *Generator) send(step Step) {
	if g.chance(g.Faults) {
		g.emit(g.spoil(step))
	}
	if aborted := step; g.chance(g.Restarts / 2) {
		aborted.Abort = true
		g.emit(aborted)
	}
	if g.chance(g.Revocations) {
		change := Step{Do: Grants, Change: pick(g.rng, "disable", "drop", "narrow", "disable-both", "disable-both"), Key: g.rng.Intn(2)}
		change.Role = pick(g.rng, step.Role, "")
		g.emit(change)
		g.emit(step)
		g.emit(Step{Do: Grants, Change: "restore"})
	}
	g.emit(step)
}

// interlude is what happens between two slots, given the receipts so far.
func (g *Generator) interlude(sent []Step) {
	latest := sent[len(sent)-1]
	if again := pick(g.rng, sent...); g.chance(g.Repeats) {
		again.Key, again.Violation = g.rng.Intn(2), again.Violation != g.chance(0.3)
		if g.chance(0.3) {
			again = Step{Do: Request, Episode: again.Episode, Visit: again.Visit, Role: again.Role, Key: again.Key}
		}
		g.emit(again)
	}
	if g.chance(g.Provisioning) {
		g.provision(latest)
	}
	if g.chance(g.Dispatches) {
		g.dispatch(sent)
	}
	if g.chance(g.Closures) {
		g.emit(Step{Do: Close, Episode: latest.Episode})
	}
	if g.chance(g.Restarts) {
		g.emit(Step{Do: Restart, Episode: latest.Episode})
	}
	if audit := (Step{Do: Audit, Visit: g.rng.Intn(len(g.s.Autonomy))}); g.chance(g.Audits) {
		g.emit(pick(g.rng, audit, g.spoil(audit), g.spoil(audit)))
	}
}

func (g *Generator) provision(latest Step) {
	step := pick(g.rng, Step{Do: Grants, Change: "restore"}, Step{Do: Plan, Episode: g.rng.Intn(2)})
	if g.s.Series && step.Do == Plan {
		step = Step{Do: Series, Key: g.ingress}
	}
	if g.chance(0.8) {
		step = g.spoil(step)
	}
	g.emit(step)
	if !g.s.Series && g.chance(0.3) {
		g.emit(Step{Do: Request, Episode: 1, Role: latest.Role})
	}
}

// dispatch mostly picks a slot of the last complete visit, which is decided and may be new.
func (g *Generator) dispatch(sent []Step) {
	at := pick(g.rng, sent...)
	if roles := len(g.s.Roles); len(sent) >= roles && g.chance(0.85) {
		at = sent[len(sent)/roles*roles-1-len(sent)%roles]
	}
	step := Step{Do: Dispatch, Episode: at.Episode, Visit: at.Visit, Role: at.Role, Transactional: g.chance(0.5)}
	if g.chance(0.5) {
		g.emit(g.spoil(step))
	}
	if lost := step; g.chance(0.25) {
		lost.Fault = "lost-answer"
		g.emit(lost)
	}
	if g.chance(0.1) {
		g.emit(Step{Do: Resolve, Episode: at.Episode, Visit: at.Visit, Role: at.Role})
	}
	if g.chance(3 * g.Revocations) {
		g.emit(Step{Do: Grants, Change: pick(g.rng, "disable", "drop", "disable-both"), Key: g.rng.Intn(2), Role: pick(g.rng, at.Role, "")})
		g.emit(step)
		g.emit(Step{Do: Grants, Change: "restore"})
	}
	g.emit(step)
}
