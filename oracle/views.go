package oracle

import (
	"maps"
	"slices"
)

// Status is the view of one episode. Its lists and map are never nil.
type Status struct {
	Frontier    int                 `json:"frontier"`
	Closed      bool                `json:"closed"`
	Requests    int                 `json:"requests"`
	Receipts    int                 `json:"receipts"`
	Missing     []string            `json:"missing"`
	Ledger      map[string]Evidence `json:"ledger"`
	Transitions []Transition        `json:"transitions"`
}

// Status describes an episode, and reports whether it exists. The counts include the slots of unapplied visits.
func (c *Consumer) Status(episode string) (Status, bool) {
	rec, exists := c.episodes[episode]
	if !exists {
		return Status{}, false
	}
	e := rec.episode
	status := Status{
		Frontier: e.Frontier(), Closed: e.Closed(), Missing: e.Missing(), Ledger: e.Ledger(), Transitions: e.Transitions(),
	}
	for _, visit := range rec.Slots {
		for _, slot := range visit {
			if slot.Request != nil {
				status.Requests++
			}
			if slot.Receipt != nil {
				status.Receipts++
			}
		}
	}
	return status, true
}

// Episodes lists the names of all episodes, sorted.
func (c *Consumer) Episodes() []string { return slices.Sorted(maps.Keys(c.episodes)) }

// Opened lists the names of all episodes, oldest first.
func (c *Consumer) Opened() []string { return slices.Clone(c.opened) }

// Outline is what an episode has from its plan, and the ceiling that each role's next visit will have.
type Outline struct {
	Roles             []string
	Visits            int
	Admission, Shadow bool
	Ceilings          map[string]int
}

// Outline describes an episode. That of one which does not exist is empty.
func (c *Consumer) Outline(episode string) Outline {
	rec, _ := c.episode(episode)
	e := rec.episode
	ceilings := map[string]int{}
	for role, evidence := range e.ledger.Total {
		ceilings[role] = e.config.Ceiling(evidence.R, evidence.S)
	}
	return Outline{slices.Clone(e.roles), len(e.visits), rec.Terms.Admission, rec.Terms.Shadow, ceilings}
}

// Grants is the snapshot in force. Before the first, its version is 0.
func (c *Consumer) Grants() Grants { return c.grants.private() }

// Series returns the latest version of a standing plan and how many of its episodes have opened, if it exists.
func (c *Consumer) Series(name string) (plan Series, episodes int64, exists bool) {
	plan, exists = c.series[name]
	for c.inSeries(name, episodes) {
		episodes++
	}
	return plan.private(), episodes, exists
}
