package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/harness/internal/figure"
	"github.com/tac/tac/harness/internal/trial"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// exchange is one panel before its receipts: two provisioned parcels, and two producers with disjoint roles.
type exchange struct {
	trial.Panel
	producers []trial.Producer
	dir       string
}

// eachExchange sets up each of the four panels in turn.
func eachExchange(use func(*exchange) error) error {
	for _, algorithm := range both {
		for _, partial := range []bool{false, true} {
			dir, err := scratch.Dir()
			if err != nil {
				return err
			}
			x := &exchange{Panel: trial.Panel{Algorithm: algorithm, Partial: partial}, dir: dir}
			if err = x.provision(); err == nil {
				err = use(x)
			}
			if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *exchange) provision() error {
	w, audiences := target.NewWorld(x.Algorithm), []string{"consumer-one", "consumer-two"}
	var observers []wire.ObserverGrant
	for roles := range slices.Chunk(target.PaperRoles(), 2) {
		name, key := fmt.Sprint("producer-", len(observers)+1), target.NewKey(x.Algorithm)
		if err := key.WriteFiles(filepath.Join(x.dir, name)); err != nil {
			return err
		}
		grant := w.Grants(1).Observers[0]
		grant.Issuer, grant.KeyID, grant.PublicKey, grant.Roles, grant.Audiences = name, name, key.Public().Hex(), roles, audiences
		observers = append(observers, grant)
		x.producers = append(x.producers, trial.Producer{Name: name, KeyFile: filepath.Join(x.dir, name+".key"), Roles: roles})
	}
	root, err := w.Root.Public().PEM()
	w.Roles = target.PaperRoles()
	for i, audience := range audiences {
		w.Audience = audience
		plan := w.Plan(trial.ExchangePositions())
		plan.Admission = false
		x.Parcels[i] = trial.Parcel{Audience: audience, Root: string(root), Deliveries: []trial.Delivery{
			{Envelope: string(target.Sign(w.Root, &wire.Grants{Audience: audience, Version: 1, Observers: observers}))},
			{Envelope: string(target.Sign(w.Root, plan))},
		}}
	}
	return err
}

// produce runs both producers' processes at once.
func (x *exchange) produce(ctx context.Context, worker string, urls [2]string) ([]trial.Produced, error) {
	return each(ctx, x.producers, func(ctx context.Context, p trial.Producer) (trial.Produced, error) {
		p.Recipients = []trial.Recipient{
			{Audience: x.Parcels[0].Audience, URL: urls[0]},
			{Audience: x.Parcels[1].Audience, URL: urls[1], Withhold: x.Partial},
		}
		return trial.Produce.Run(ctx, worker, p)
	})
}

// panelState is the two consumers after one panel.
type panelState struct {
	trial.Panel
	consumers [2]trial.Consumed
}

func (l *Lab) e4(ctx context.Context, r *Result) error {
	r.note("Each consumer is a process of tacctl serve with its own store and audience. Two producer processes send to both over loopback TCP, last visit first.")
	worker, workerErr := l.worker(ctx, "")
	tacctl, tacctlErr := l.Builder.Build(ctx, "", "./cmd/tacctl")
	if err := errors.Join(workerErr, tacctlErr); err != nil {
		return err
	}
	var states []panelState
	if err := eachExchange(func(x *exchange) error {
		state, err := x.overTCP(ctx, worker, tacctl)
		states = append(states, state)
		return err
	}); err != nil {
		return err
	}
	r.measureStates(states)
	var names []string
	receipts := []figure.Series{{Name: "consumer one"}, {Name: "consumer two"}}
	frontiers := slices.Clone(receipts)
	for _, s := range states {
		names = append(names, fmt.Sprintf("%s\n%s", short([]wire.Algorithm{s.Algorithm})[0], s.schedule()))
		for i, c := range s.consumers {
			receipts[i].Values, frontiers[i].Values = append(receipts[i].Values, float64(c.Status.Receipts)), append(frontiers[i].Values, float64(c.Status.Frontier))
		}
	}
	return r.draw(6, "one missing receipt holds consumer two's frontier at the first visit.",
		figure.Bars("Stored receipts", "receipts", names, receipts...), figure.Bars("Applied frontier", "visits", names, frontiers...))
}

func (x *exchange) overTCP(ctx context.Context, worker, tacctl string) (state panelState, err error) {
	state.Panel = x.Panel
	var urls [2]string
	var consumers [2]trial.Consumer
	for i, parcel := range x.Parcels {
		consumers[i], err = parcel.Open(ctx, remote.Tacctl(tacctl, 1).Start, filepath.Join(x.dir, parcel.Audience))
		if err != nil {
			return state, err
		}
		defer consumers[i].Close()
		urls[i] = consumers[i].Target.(*remote.Process).URL
	}
	produced, err := x.produce(ctx, worker, urls)
	if err != nil {
		return state, err
	}
	for i, c := range consumers {
		for _, p := range produced {
			for answer, n := range p.Answers[i] {
				c.Answers[answer] += n
			}
		}
		if state.consumers[i], err = c.ReadBack(ctx); err != nil {
			return state, err
		}
	}
	return state, nil
}

func (s panelState) schedule() string {
	if s.Partial {
		return "partial"
	}
	return "complete"
}

func (r *Result) measureStates(states []panelState) {
	const rejected, repeated = "changed payload probe: payload_mismatch", "duplicate probe: duplicate"
	r.sample("panel", "consumer", "answer", "count")
	answers, total := trial.Answered{}, 0
	for _, s := range states {
		row := []string{fmt.Sprintf("%s, %s", s.Algorithm, s.schedule())}
		for i, c := range s.consumers {
			row = append(row, fmt.Sprintf("frontier %d, %d receipts", c.Status.Frontier, c.Status.Receipts))
			for _, answer := range slices.Sorted(maps.Keys(c.Answers)) {
				answers[answer], total = answers[answer]+c.Answers[answer], total+c.Answers[answer]
				r.sample(row[0], itoa(i+1), answer, itoa(c.Answers[answer]))
			}
		}
		one, two, relation := s.consumers[0].Status, s.consumers[1].Status, "different"
		if maps.Equal(one.Ledger, two.Ledger) && slices.Equal(one.Transitions, two.Transitions) {
			relation = "equal"
		}
		r.row("States", append(row, relation)...)
	}
	measure(r, "changed-payload probes rejected", answers[rejected])
	measure(r, "duplicate probes answered as duplicates", answers[repeated])
	measure(r, "other answers than expected", total-answers[rejected]-answers[repeated]-answers["installed"]-answers["accepted"])
}
