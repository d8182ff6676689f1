package scenario

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/proptest/internal/check"
)

// abort submits a message while a trigger fails the last row that it writes: the application of a
// visit if it completes one, else its own. The oracle is not told, so the store must stay as it was.
func (r *run) abort(ctx context.Context, h *handle, step Step, m message) error {
	trial := r.model.Clone()
	outcome := m.predict(trial).Outcome
	before, _ := r.model.Status(r.episode(step.Episode))
	condition := "true"
	if after, _ := trial.Status(r.episode(step.Episode)); after.Frontier > before.Frontier {
		condition = "new.kind = 'application'"
	}
	db, err := sqlitedb.Open(filepath.Join(r.dir, "store.db"), nil)
	if err != nil {
		return err
	}
	if _, err := db.Exec("CREATE TRIGGER fault AFTER INSERT ON log WHEN " + condition + " BEGIN SELECT RAISE(ABORT, 'injected'); END"); err != nil {
		return errors.Join(err, db.Close())
	}
	answer, failure := h.Submit(ctx, m.envelope, m.payload)
	_, err = db.Exec("DROP TRIGGER fault")
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if r.answer = "error"; failure == nil {
		r.answer = string(answer.Outcome)
	}
	want := outcome
	if !trial.Equal(r.model) {
		want = "error"
	}
	if r.answer != want {
		return check.Violated("with its transaction failing, the store's answer is %s and should be %s", r.answer, want)
	}
	return nil
}
