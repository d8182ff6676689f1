package mutants

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/tac/tac/internal/postgres"
)

// needs reports whether only that check of [noticedOnlyBy] can judge a mutant, whichever other case reaches it.
func (q *quarry) needs(check string) bool {
	return check == onPostgres && within(q.dir(), postgresLog) || hasAnyPrefix(q.Name, noticedOnlyBy[check])
}

// hasServer reports whether the tests on PostgreSQL run here. If the server that is named does not answer, they fail.
func hasServer() bool { return os.Getenv(postgres.Variable) != "" }

// findUnavailable looks for a server, and runs the first case of each property that some machines cannot run, if a
// mutant may need it.
func (h *hunt) findUnavailable(ctx context.Context, chosen []*quarry) error {
	if !hasServer() {
		h.unavailable[onPostgres] = postgres.ErrNone.Error()
	}
	for property := range noticedOnlyBy {
		at := slices.IndexFunc(h.listed, func(name string) bool { return strings.HasPrefix(name, property+"/") })
		if at < 0 || !slices.ContainsFunc(chosen, func(q *quarry) bool { return q.needs(property) }) {
			continue
		}
		run, err := h.of(ctx, h.listed[at])
		if err != nil {
			return err
		}
		if run.Verdict == NotRun {
			h.unavailable[property] = run.Detail
		}
	}
	return nil
}

// lacks says why this machine cannot run the check that a mutant needs, or returns "".
func (h *hunt) lacks(q *quarry) string {
	for check, why := range h.unavailable {
		if q.needs(check) {
			return why
		}
	}
	return ""
}

func (h *hunt) cannotRun(q *quarry) bool { return h.lacks(q) != "" }

// settle decides whether a mutant that nothing noticed has survived, or was not run. No hint has a say in that. In a file that
// uses PostgreSQL, the code that no case here reaches is taken to need a server, unless the search left cases out.
func (h *hunt) settle(q *quarry) {
	why := h.lacks(q)
	if why == "" && q.tried == 0 && h.graph.postgres[q.File] && len(h.With) == 0 {
		why = h.unavailable[onPostgres]
	}
	if q.verdict == Survived && why != "" {
		q.verdict, q.detail = NotRun, why
	}
}
