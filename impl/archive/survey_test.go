package archive

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/recovery"
	"github.com/tac/tac/target"
)

func TestOnlyAMessageThatMayTakeAuthorityAwayCountsAsAWithdrawal(t *testing.T) {
	w := target.NamedWorld(wire.Ed25519, "a")
	positions := w.Compliant("s#0", 2, 0)
	p, violation := positions[0], positions[1]
	violation.Observation.Compliant = false
	shadow := w.Series("s", 2)
	shadow.Shadow = new(true)
	for want, bodies := range map[recovery.Kind][]wire.Signable{
		recovery.Withdrawal: {w.Grants(1), w.Series("s", 2), shadow, w.Binding("s", 0, p), w.Receipt(violation), w.Approval(p, wire.Deny)},
		recovery.Message:    {w.Plan(w.Compliant("e", 1, 0)), w.Request(p), w.Receipt(p), w.Approval(p, wire.Approve)},
	} {
		for _, body := range bodies {
			require.Equal(t, want, kindOf(wire.Record{Data: target.Sign(w.Root, body)}), body.Kind())
		}
	}
	for _, episode := range []string{"e", "s#0", "s#2"} {
		require.Equal(t, recovery.Withdrawal, kindOf(wire.Record{Data: fmt.Appendf(nil, `{"closure":{"episode":%q}}`, episode)}))
	}
}

func TestEveryIntentAndEndingIsAsGraveWhateverItsSink(t *testing.T) {
	for _, first := range []bool{false, true} {
		for _, second := range []bool{false, true} {
			intent := fmt.Appendf(nil, `{"intent":{"enforced":%t,"episode":"e","role":"a","sink":"sink","transactional":%t,"visit":0}}`, first, second)
			require.Equal(t, recovery.Intent, kindOf(wire.Record{Data: intent}), "%s", intent)
		}
		for ending, want := range map[wire.Ending]recovery.Kind{wire.Done: recovery.Effect, wire.Failed: recovery.Intent} {
			result := fmt.Appendf(nil, `{"result":{"ending":%q,"episode":"e","resolved":%t,"role":"a","visit":0}}`, ending, first)
			require.Equal(t, want, kindOf(wire.Record{Data: result}), "%s", result)
		}
	}
}

// A source can change between its survey and the rehearsal.
func TestAStrayThatIsUnreadableOrAnEventNamesNoObserver(t *testing.T) {
	var r rehearsal
	r.noteObservers(wire.Record{Data: []byte(`{"grants":`)})
	r.noteObservers(wire.Record{Data: []byte(`{"closure":{"episode":"e"}}`)})
	require.Empty(t, r.observers)
}
