package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// Standing is what one tool has earned in one place.
type Standing struct {
	Tool string `json:"tool"`
	// Place stands for the server's command, its working folder, the client's roots and the environment.
	Place   string   `json:"place"`
	Folders []string `json:"folders"`
	// Approvals counts those that have not been taken back, and Needs is how many the tool's level takes.
	Approvals int `json:"approvals"`
	Needs     int `json:"needs"`
	// Unasked says that its calls run without a person, unless a rule fires.
	Unasked bool `json:"unasked"`
	// Because says why a tool that has its approvals still asks.
	Because string `json:"because,omitempty"`
}

// String is the standing on one line, safe for a terminal.
func (s Standing) String() string {
	runs := "asks"
	if s.Unasked {
		runs = "runs unasked"
	} else if s.Because != "" {
		runs += " (" + s.Because + ")"
	}
	return visible(fmt.Sprintf("%.80q  %d of %d approvals, %s  place %.8s: %s", s.Tool, s.Approvals, s.Needs, runs, s.Place, quoted(s.Folders)))
}

// JSON is the standing on one line, safe for a terminal.
func (s Standing) JSON() string { return visible(string(rpc.Encode(s))) }

// quoted lists paths without the brackets that fmt puts around them.
func quoted(paths []string) string {
	list := fmt.Sprintf("%q", paths)
	return list[1 : len(list)-1]
}

var errUnsupervised = errors.New("only under supervision do tools earn trust by themselves; tacctl status shows this store's ledger")

// Trust lists what each tool has earned, and where.
func Trust(ctx context.Context, s *consumer.Store) (standings []Standing, err error) {
	err = withBook(ctx, s, func(b *book) error {
		if !b.Supervised() {
			return errUnsupervised
		}
		p, err := policyWith(ctx, s, b.Policy)
		if err != nil {
			return err
		}
		for _, earned := range b.Standings() {
			level := p.Level(policy.Call{Tool: earned.Tool})
			s := Standing{Tool: earned.Tool, Place: earned.Place.Digest, Folders: earned.Place.Folders, Approvals: earned.Approvals(), Needs: calls.Needs(level)}
			switch {
			case s.Approvals < s.Needs:
			case p.Tools[s.Tool] == nil || slices.Contains(p.Ask, s.Tool):
				s.Because = "the policy lets no call of it run unasked"
			case level > b.Ceiling():
				s.Because = "the window holds a violation, or is too short"
			default:
				s.Unasked = true
			}
			standings = append(standings, s)
		}
		return nil
	})
	return standings, err
}

// ErrNoTool is the error for resetting a tool that the policy does not list, and that has earned nothing.
var ErrNoTool = errors.New("no policy lists such a tool")

// ResetTrust takes back what a tool has earned in every place. The empty name stands for all tools.
func ResetTrust(ctx context.Context, s *consumer.Store, tool string) error {
	return withBook(ctx, s, func(b *book) error {
		if !b.Supervised() {
			return errUnsupervised
		}
		p, err := policyWith(ctx, s, b.Policy)
		if err != nil {
			return err
		}
		if tool != "" && p.Tools[tool] == nil && !slices.ContainsFunc(b.Standings(), func(s *calls.Standing) bool { return s.Tool == tool }) {
			return ErrNoTool
		}
		return b.note(ctx, calls.ResetOperation, resource, []byte(tool))
	})
}
