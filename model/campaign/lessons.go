package campaign

import (
	"sync"

	"github.com/tac/tac/model/internal/spthy"
)

// lessons remembers which lemmas the prover has falsified on which changes.
type lessons struct {
	mu    sync.Mutex
	falls map[string][]spthy.Change
}

func (l *lessons) add(change spthy.Change, lemma string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.falls == nil {
		l.falls = map[string][]spthy.Change{}
	}
	l.falls[lemma] = append(l.falls[lemma], change)
}

// weight is high for a lemma that fell to a change of the same premise of the same rule.
func (l *lessons) weight(change spthy.Change, lemma string) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	weight := 0.0
	for _, earlier := range l.falls[lemma] {
		if earlier.Rule == change.Rule && earlier.Subject == change.Subject {
			return 10
		} else if earlier.Rule == change.Rule {
			weight = 1
		}
	}
	return weight
}
