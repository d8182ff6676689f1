package conform

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// Feature is something that a conforming target may lack: an extension, by the name that spec/protocol.md
// gives it, a route, or a file.
type Feature string

// The features.
const (
	StandingPlans Feature = "Standing plans"
	Window        Feature = "Window"
	Shadow        Feature = "Shadow"

	Approval      Feature = "Approval"
	Remarks       Feature = "Client and findings"
	PolicyText    Feature = "Policy text"
	Resolving     Feature = "POST /v1/episodes/{episode}/resolve"
	ReadingGrants Feature = "GET /v1/grants"
	ReadingSeries Feature = "GET /v1/series/{series}"
	Checkpoints   Feature = "GET /v1/checkpoint"
	Archive       Feature = "an " + archiveName + " in TAC_DIR"
)

func (f Feature) String() string {
	switch {
	case f == Archive:
		return string(f)
	case strings.Contains(string(f), "/"):
		return "the route " + string(f)
	}
	return "the extension " + string(f)
}

func (f Feature) lacking() string { return "the target lacks " + f.String() }

// probe finds what the target lacks. It lacks an extension if it has no route for a sound message that uses it, or
// answers that `malformed`. Any other answer claims the extension, and the cases then judge it.
func probe(ctx context.Context, command remote.Command) (lacks []Feature, err error) {
	w := target.NewWorld(wire.MLDSA44, "a")
	err = withProcess(ctx, command.Start, w, func(p *remote.Process) error {
		try := func(feature Feature, err error) {
			if errors.Is(err, target.ErrUnable) || errors.Is(err, remote.ErrNoRoute) {
				lacks = append(lacks, feature)
			}
		}
		submit := func(body wire.Signable, payload ...byte) error {
			answer, err := p.Submit(ctx, target.Sign(w.Root, body), payload)
			if answer.Reason == wire.Malformed {
				return target.ErrUnable
			}
			return err
		}
		windowed, shadowed := w.Plan(w.Compliant("window", 1, 0)), w.Plan(w.Compliant("shadow", 1, 0))
		windowed.Controller.Window, shadowed.Shadow = new(2), new(true)
		earning, remarked := w.Plan(w.Compliant("earn", 1, 0)), w.Request(w.Compliant("none", 1, 0)[0])
		earning.Controller.Earn, remarked.Client = "approved", "conform"
		try(StandingPlans, submit(w.Series("series", 1)))
		try(Window, submit(windowed))
		try(Shadow, submit(shadowed))
		try(Approval, submit(earning))
		try(Remarks, submit(remarked))
		try(PolicyText, submit(w.Series("text", 1), []byte("policy")...))

		// The route is asked about an episode that exists, so that 404 can only mean that it is absent.
		positions := w.Compliant("e", 1, 0)
		_ = submit(w.Plan(positions))
		try(Resolving, p.Resolve(ctx, wire.Slot{Episode: "e", Role: "a"}, wire.Done))
		_, err := p.Grants(ctx)
		try(ReadingGrants, err)
		_, _, err = p.Series(ctx, "series")
		try(ReadingSeries, err)
		_, err = p.Checkpoint(ctx)
		try(Checkpoints, err)
		// The cases report what goes wrong on the way to a claim.
		_ = submit(w.Grants(1))
		if _ = (site{Process: p, world: w}).claim(ctx, positions[0]); !hasArchive(p) {
			lacks = append(lacks, Archive)
		}
		return ctx.Err()
	})
	return lacks, err
}

// withProcess gives use a new process that trusts the world's root, and ends it afterwards.
func withProcess(ctx context.Context, start target.Start, w *target.World, use func(*remote.Process) error) error {
	dir, err := scratch.Dir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t, err := start(ctx, dir, w.Root.Public(), w.Audience)
	if err != nil {
		return err
	}
	defer t.Close()
	return use(t.(*remote.Process))
}
