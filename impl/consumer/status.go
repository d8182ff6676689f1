package consumer

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/wire"
)

// Summary is an episode in brief.
type Summary struct {
	Episode       string `json:"episode"`
	Frontier      int    `json:"frontier"` // how many visits are applied
	Closed        bool   `json:"closed"`
	Requests      int    `json:"requests"`
	Receipts      int    `json:"receipts"`
	Indeterminate int    `json:"indeterminate"` // dispatches with no result
}

// Status is an episode in full.
type Status struct {
	Summary
	Roles       []string            `json:"roles"`
	Visits      int                 `json:"visits"`
	Admission   bool                `json:"admission"`
	Shadow      bool                `json:"shadow"`
	Missing     []string            `json:"missing"` // roles with no receipt at the frontier
	Ledger      map[string]Standing `json:"ledger"`
	Transitions []wire.Transition   `json:"transitions"`
	Dispatches  []Dispatch          `json:"dispatches"`
	Approvals   []Approval          `json:"approvals,omitempty"`
}

// Approval is an approver's verdict on a slot that the gate withheld.
type Approval struct {
	Visit    int          `json:"visit"`
	Role     string       `json:"role"`
	Approver string       `json:"approver"`
	Verdict  wire.Verdict `json:"verdict"`
}

// Standing is a role's evidence, and the ceiling that its next visit will have.
type Standing struct {
	R       string `json:"r"`
	S       string `json:"s"`
	Ceiling int    `json:"ceiling"`
}

// Indeterminate is the State of a dispatch whose sink has not reported.
const Indeterminate = "indeterminate"

// Dispatch is a slot that was handed to a sink.
type Dispatch struct {
	Visit    int    `json:"visit"`
	Role     string `json:"role"`
	Sink     string `json:"sink"`
	State    string `json:"state"`    // "done", "failed" or Indeterminate
	Enforced bool   `json:"enforced"` // false under a shadow plan
	Resolved bool   `json:"resolved"` // the operator gave the state
}

// Status reads one episode.
func (s *Store) Status(ctx context.Context, episode string) (Status, error) {
	v, err := store.View(ctx, s.core, func(m *machine.Machine) (machine.View, error) { return m.View(episode) })
	if err != nil {
		return Status{}, err
	}
	status := Status{
		Summary: Summary{Episode: episode, Frontier: v.Frontier, Closed: v.Closed, Requests: v.Requests, Receipts: v.Receipts},
		Roles:   v.Roles, Visits: v.Visits, Admission: v.Admission, Shadow: v.Shadow, Missing: v.Missing,
		Ledger: map[string]Standing{}, Transitions: v.Transitions, Dispatches: []Dispatch{},
	}
	for i, role := range v.Roles {
		status.Ledger[role] = Standing{v.Evidence[i].R, v.Evidence[i].S, v.Ceilings[i]}
	}
	for _, a := range v.Approvals {
		status.Approvals = append(status.Approvals, Approval(a))
	}
	for _, d := range v.Dispatches {
		state := cmp.Or(string(d.Result.Ending), Indeterminate)
		if state == Indeterminate {
			status.Indeterminate++
		}
		status.Dispatches = append(status.Dispatches,
			Dispatch{d.Intent.Visit, d.Intent.Role, d.Intent.Sink, state, d.Intent.Enforced, d.Result.Resolved})
	}
	return status, nil
}

// Episodes lists every episode, oldest first.
func (s *Store) Episodes(ctx context.Context) ([]Summary, error) {
	return s.EpisodesAfter(ctx, "", math.MaxInt)
}

// EpisodesAfter lists at most limit episodes, oldest first. It starts after the one named, or with the
// first if after is empty. The error for a name that no episode has wraps [ErrUnknownEpisode].
func (s *Store) EpisodesAfter(ctx context.Context, after string, limit int) ([]Summary, error) {
	tallies, err := s.Log().Episodes(ctx, after, max(limit, 0))
	if err != nil {
		return nil, err
	}
	if len(tallies) == 0 && after != "" {
		if _, err := s.Status(ctx, after); err != nil {
			return nil, err
		}
	}
	summaries := make([]Summary, len(tallies))
	for i, t := range tallies {
		summaries[i] = Summary{t.Episode, t.Applications, t.Closures > 0, t.Requests, t.Receipts, t.Intents - t.Results}
	}
	return summaries, nil
}

// Grants returns the snapshot in force. Before the first it is empty, with version 0.
func (s *Store) Grants(ctx context.Context) (*wire.Grants, error) {
	text, err := store.View(ctx, s.core, func(m *machine.Machine) ([]byte, error) { return m.Grants(), nil })
	if err != nil {
		return nil, err
	}
	if text == nil {
		return &wire.Grants{Audience: s.Audience()}, nil
	}
	body, err := wire.Decode(wire.KindGrants, text)
	if err != nil {
		return nil, err
	}
	return body.(*wire.Grants), nil
}

// Series returns a series' latest standing plan, and how many of its episodes have opened.
func (s *Store) Series(ctx context.Context, name string) (plan *wire.Series, episodes int64, err error) {
	text, err := store.View(ctx, s.core, func(m *machine.Machine) ([]byte, error) { return m.Series(name), nil })
	if err != nil {
		return nil, 0, err
	}
	if text == nil {
		return nil, 0, fmt.Errorf("%w: %q", ErrUnknownSeries, name)
	}
	body, err := wire.Decode(wire.KindSeries, text)
	if err == nil {
		plan = body.(*wire.Series)
		episodes, err = s.Log().SeriesLength(ctx, name)
	}
	return plan, episodes, err
}
