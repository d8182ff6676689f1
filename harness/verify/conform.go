package verify

import (
	"context"
	"errors"

	"github.com/tac/tac/conform"
	"github.com/tac/tac/target/remote"
)

// conform checks two processes of tacctl serve on one store. The properties have run the committed scenarios on the
// same controller, so only a full run repeats them over HTTP. A clause that HTTP cannot show is theirs too, and so
// does not make this stage partly run.
func (r *run) conform(ctx context.Context, _ *Stage) (string, error) {
	tacctl, err := r.Lab.Builder.Build(ctx, "", "./cmd/tacctl")
	if err != nil {
		return "", err
	}
	selection := conform.Selection{Seed: r.Environment.Seed, Runs: 1, Quick: true}
	if r.Environment.Full {
		selection.Runs, selection.Quick = conform.DefaultRuns, false
	}
	r.Conform, err = conform.Run(ctx, conform.Options{
		Command: remote.Tacctl(tacctl, 2), Selection: selection, RequireAll: true, Progress: r.Lab.Progress,
	})
	if err != nil {
		return "", err
	}
	err = r.Conform.Err()
	for _, failure := range r.Conform.Failures {
		err = errors.Join(err, errors.New(failure.String()))
	}
	return "tacctl serve: " + r.Conform.Summary(), err
}
