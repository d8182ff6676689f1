package conform

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// serviceCases check what a scenario cannot say, as it makes one whole call at a time, always has the token, and
// looks only at the answers.
var serviceCases = []testCase{
	serviceCase("tokens", checkTokens, Service),
	serviceCase("races", checkRaces, "M10", "D4", "F6"),
	serviceCase("kills", checkKills, "F5"),
	traced(serviceCase("syncs", checkSyncs, "F5")),
	archived(serviceCase("archive", checkArchived, "D6", "L2")),
	archived(serviceCase("altered-archive", checkReconstruction, "D7")),
	archived(traced(serviceCase("synced-archive", checkArchiveSyncs, "D6"))),
}

func traced(c testCase) testCase {
	c.traced = true
	return c
}

func archived(c testCase) testCase {
	c.extensions = []string{string(Archive)}
	return c
}

// site is a process with grants, and the plan of an episode whose every slot may execute.
type site struct {
	*remote.Process
	world     *target.World
	positions []target.Position
}

func serviceCase(name string, check func(context.Context, site) error, clauses ...string) testCase {
	play := func(ctx context.Context, start target.Start) (evidence, error) {
		w := target.NewWorld(wire.MLDSA44, "a")
		err := withProcess(ctx, start, w, func(p *remote.Process) error {
			s := site{p, w, w.Compliant("e", 8, 0)}
			for _, body := range []wire.Signable{w.Grants(1), w.Plan(s.positions)} {
				if err := target.Submit(ctx, p, target.Sign(w.Root, body), nil); err != nil {
					return err
				}
			}
			return check(ctx, s)
		})
		if err != nil {
			return evidence{}, err
		}
		return evidence{clauses: clauses}, nil
	}
	return testCase{name: "service/" + name, play: play}
}

// checkTokens calls each route that needs a token with none and with a wrong one. That must change nothing.
func checkTokens(ctx context.Context, s site) error {
	p := s.positions[0]
	if err := s.world.Deliver(ctx, s, p); err != nil {
		return err
	}
	const slot = "?visit=0&role=a"
	for _, route := range [][2]string{
		{http.MethodGet, "/v1/episodes"},
		{http.MethodGet, "/v1/episodes/e"},
		{http.MethodPost, "/v1/episodes/e/claim" + slot + "&operation=add&resource=a&executor=stranger"},
		{http.MethodPost, "/v1/episodes/e/report" + slot + "&ending=done"},
		{http.MethodPost, "/v1/episodes/e/close"},
		{http.MethodPost, "/v1/episodes/e/resolve" + slot + "&ending=done"},
		{http.MethodGet, "/v1/grants"},
		{http.MethodGet, "/v1/checkpoint"},
	} {
		var body []byte
		if route[0] == http.MethodPost {
			body = p.Payload
		}
		for _, token := range []string{"", s.Token + "0"} {
			status, _, err := s.Do(ctx, route[0], route[1], token, body)
			if err != nil {
				return err
			}
			// A route that the target lacks is refused too, with 404, 405 or 501.
			if !slices.Contains([]int{401, 403, 404, 405, 501}, status) {
				return broken(Service, "%s %s is answered %d without the right token", route[0], route[1], status)
			}
		}
	}
	status, err := s.Status(ctx, p.Episode)
	if err == nil && (status.Closed || len(status.Dispatches) > 0) {
		return broken(Service, "a call without the right token closed the episode or claimed its slot")
	}
	return err
}

// racers is how many clients make the same call at once.
const racers = 12

// checkRaces sends each request, receipt and claim from several clients at once, spread over the nodes.
func checkRaces(ctx context.Context, s site) error {
	clients := []target.Target{s.Process}
	for len(clients) < racers {
		other, err := s.Share(ctx)
		if errors.Is(err, target.ErrUnable) || len(clients)%2 == 0 {
			other = s.Process
		}
		clients = append(clients, other)
	}
	for _, p := range s.positions {
		request, receipt := s.world.Pair(p)
		submit := func(envelope []byte) func(target.Target) (string, error) {
			return func(t target.Target) (string, error) {
				answer, err := t.Submit(ctx, envelope, p.Payload)
				return cmp.Or(string(answer.Reason), string(answer.Outcome)), err
			}
		}
		claim := func(t target.Target) (string, error) {
			_, err := t.Claim(ctx, p.Command(), "racer")
			if refusal, refused := errors.AsType[*dispatch.Refusal](err); refused {
				return string(refusal.Code), nil
			}
			return "claimed", err
		}
		for _, r := range []race{
			{"request", "M10", submit(request), "admitted", "duplicate"},
			{"receipt", "M10", submit(receipt), "accepted", "duplicate"},
			{"claim", "D4", claim, "claimed", "indeterminate"},
		} {
			if err := r.run(clients); err != nil {
				return err
			}
		}
	}
	return nil
}

// race is a call that one client must win.
type race struct {
	name, clause   string
	call           func(target.Target) (answer string, err error)
	winner, losers string
}

func (r race) run(clients []target.Target) error {
	var mu sync.Mutex
	var group errgroup.Group
	got, want := map[string]int{}, map[string]int{r.winner: 1, r.losers: len(clients) - 1}
	for _, client := range clients {
		group.Go(func() error {
			answer, err := r.call(client)
			mu.Lock()
			defer mu.Unlock()
			got[answer]++
			return err
		})
	}
	if err := group.Wait(); err != nil || maps.Equal(got, want) {
		return err
	}
	return broken(r.clause, "one %s from %d clients at once is answered %v, and must be %v", r.name, len(clients), got, want)
}
