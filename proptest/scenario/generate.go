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
	Approvals                             float64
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

// algorithmCycle has mostly Ed25519, which is the quickest.
var algorithmCycle = map[int]wire.Algorithm{1: wire.MLDSA44, 10: wire.MLDSA65, 15: wire.MLDSA87}

// Next returns a scenario. Role counts, rules and algorithms take turns, and the rest is drawn.
func (g *Generator) Next(rng *rand.Rand) Scenario {
	n := g.made
	g.made, g.rng, g.ingress = n+1, rng, 0
	g.s = Scenario{
		Algorithm:  cmp.Or(algorithmCycle[n%19], wire.Ed25519),
		Roles:      []string{"a", "b", "c", "d", "e", "f", "g", "h"}[:roleCycle[n%len(roleCycle)]],
		Controller: g.controller(gate.Rules()[[]int{0, 2, 0, 3, 0, 1, 0}[n%7]]),
		Series:     g.Episodes > 1,
		Admission:  g.Episodes > 1 || n%5 != 4,
		Shadow:     g.Dispatches > 0 && n%6 == 5,
		Memory:     n%4 != 3,
		Cache:      []int{0, 1, 24}[n%3],
	}
	if g.Approvals > 0 {
		g.s.Approvers, g.s.Controller.Earn = true, []string{"approved", "approved", "", "approved", "compliant"}[n%5]
		g.s.Series = g.s.Series && n%2 == 0
	}
	for range g.Visits - rng.Intn((g.Visits+1)/2) {
		level := rng.Intn(2) * rng.Intn(4)
		if g.Approvals > 0 {
			level = rng.Intn(4)
		}
		if g.TopLevel {
			level = 3
		}
		g.s.Autonomy = append(g.s.Autonomy, level)
	}
	for episode := 0; episode == 0 || g.s.Series && episode < g.Episodes; episode++ {
		g.episode(episode)
	}
	return g.s
}

func (g *Generator) chance(p float64) bool { return g.rng.Float64() < p }

func pick[T string | Action | Step | place](rng *rand.Rand, from ...T) T {
	return from[rng.Intn(len(from))]
}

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

func (g *Generator) emit(steps ...Step) {
	for _, step := range steps {
		if g.TwoHandles {
			step.Handle = g.rng.Intn(2)
		}
		g.s.Steps = append(g.s.Steps, step)
	}
}

// vary gives one field of a step another value, or a near miss of its own.
func (g *Generator) vary(step Step) Step {
	// A schedule keeps to the paper's fields unless it is about approvals, so that it runs on any target.
	places := slices.DeleteFunc(g.s.variable(step), func(p place) bool {
		return !g.s.Approvers && slices.Contains([]string{"client", "findings", "earn"}, p.Name)
	})
	p := pick(g.rng, places...)
	return pick(g.rng, append(g.s.variants(step, p), g.s.missed(step, p, g.s.places(step), false)...)...)
}

// spoil gives a step the next fault of its deck.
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
	due := map[wire.Slot]float64{}
	slot := func(step Step) wire.Slot { return wire.Slot{Visit: step.Visit, Role: step.Role} }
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
			receipts, due[slot(step)] = append(receipts, step), float64(visit)+g.rng.Float64()*max(g.Disorder, 1)
		}
	}
	slices.SortFunc(receipts, func(a, b Step) int { return cmp.Compare(due[slot(a)], due[slot(b)]) })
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
	if g.chance(0.7) {
		g.emit(Step{Do: Close, Episode: number})
	}
	beyond := next
	if beyond.Episode++; g.chance(0.5) {
		g.emit(beyond)
	}
	if number == g.Episodes-1 && g.chance(0.5) {
		g.emit(Step{Do: Plan, Episode: next.Episode}, Step{Do: Close, Episode: next.Episode}, next, beyond)
	}
	g.emit(next, Step{Do: Close, Episode: number})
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
	if g.chance(g.Repeats) {
		g.emit(pick(g.rng, bind, g.vary(bind)))
	}
}

// send emits a step, perhaps after a spoiled copy, and perhaps first under a revocation.
func (g *Generator) send(step Step) {
	if g.chance(g.Faults) {
		g.emit(g.spoil(step))
	}
	if g.chance(g.Faults / 3) {
		g.emit(g.vary(step), g.spoil(g.vary(step)))
	}
	if aborted := step; g.chance(g.Restarts / 2) {
		aborted.Abort = true
		g.emit(aborted)
	}
	if g.chance(g.Revocations) {
		g.revoked(step)
	}
	g.emit(step)
}

// revoked emits a step under a snapshot that takes something from one of its slot's keys.
func (g *Generator) revoked(step Step) {
	change := Step{Do: Grants, Role: step.Role, Key: g.rng.Intn(2)}
	if g.chance(0.3) {
		change = g.vary(change)
	} else {
		change.Change, change.Role = pick(g.rng, "disable", "drop", "narrow", "disable-both", "disable-both"), pick(g.rng, step.Role, "")
	}
	if g.s.Approvers && change.Set == nil && (step.Do == Approval || step.Do == Dispatch) {
		change.Role, change.Approver = "", true
	}
	g.emit(change, step, Step{Do: Grants, Change: "restore"})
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
	if g.Approvals > 0 && g.chance(g.Approvals) {
		g.approve(sent)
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
	if g.chance(0.3) {
		g.varyProvisioning(latest)
		return
	}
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

// varyProvisioning tries a plan with one field changed, or installs such a standing plan for a while.
func (g *Generator) varyProvisioning(latest Step) {
	if step := (Step{Do: Series, Key: g.ingress}); g.s.Series {
		g.emit(g.vary(step), latest, step)
	} else {
		g.emit(g.s.trial(g.vary(Step{Do: Plan, Episode: 2 + len(g.s.Steps), Role: latest.Role}))...)
	}
}

// approve gives a slot one verdict or two, perhaps in an earlier episode, and then tries its effect.
func (g *Generator) approve(sent []Step) {
	at := g.decided(sent)
	if g.chance(0.2) {
		at.Episode = g.rng.Intn(at.Episode + 1)
	}
	for first := true; first || g.chance(0.3); first = false {
		g.send(Step{Do: Approval, Episode: at.Episode, Visit: at.Visit, Role: at.Role, Key: g.rng.Intn(2), Deny: g.chance(0.25)})
	}
	effect := Step{Do: Dispatch, Episode: at.Episode, Visit: at.Visit, Role: at.Role}
	if g.chance(2 * g.Revocations) {
		g.revoked(effect)
	}
	g.emit(effect)
}

// decided mostly picks a slot of the last complete visit, which is decided and may be new.
func (g *Generator) decided(sent []Step) Step {
	at := pick(g.rng, sent...)
	if roles := len(g.s.Roles); len(sent) >= roles && g.chance(0.85) {
		at = sent[len(sent)/roles*roles-1-len(sent)%roles]
	}
	return at
}

func (g *Generator) dispatch(sent []Step) {
	at := g.decided(sent)
	step := func(action Action, fault string) Step {
		return Step{
			Do: action, Episode: at.Episode, Visit: at.Visit, Role: at.Role, Fault: fault,
			Sink: g.rng.Intn(4) / 3, Transactional: action == Dispatch && g.chance(0.5), Failed: action != Dispatch && g.chance(0.5),
		}
	}
	if g.chance(0.5) {
		g.emit(g.spoil(step(Dispatch, "")))
	}
	if g.Dispatches >= 0.5 && g.chance(0.5) { // Only a profile that dwells on dispatch varies its commands.
		g.emit(g.vary(step(Dispatch, "")))
	}
	if g.chance(0.4) {
		g.emit(step(Dispatch, pick(g.rng, "lost-answer", "lost-answer", "lost-command")))
	}
	for g.chance(0.2) {
		g.emit(step(pick(g.rng, Report, Resolve), ""))
	}
	if g.chance(3 * g.Revocations) {
		g.revoked(step(Dispatch, ""))
	}
	g.emit(step(Dispatch, ""))
}
