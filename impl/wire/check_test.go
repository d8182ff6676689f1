package wire_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func eightRoles() *target.World {
	return target.NewWorld(wire.Ed25519, "h", "a", "A", "a ", "aa", "c", "b", "g")
}

func TestARepeatedRoleIsFoundAtAnyDistance(t *testing.T) {
	w := eightRoles()
	distinct := w.Roles
	target.Sign(w.Root, w.Plan(w.Compliant("e", 1, 0)))
	for later := range distinct {
		for _, role := range distinct[:later] {
			w.Roles = slices.Replace(slices.Clone(distinct), later, later+1, role)
			plan, series := w.Plan(w.Compliant("e", 1, 0)), w.Series("s", 1)
			plan.Admission, series.Version, series.Shadow = later%2 == 0, int64(later), new(later%3 == 0)
			for _, body := range []wire.Signable{plan, series} {
				_, err := wire.Sign(w.Root, body)
				require.EqualError(t, err, fmt.Sprintf("malformed: %s.roles: %q is listed twice", body.Kind(), role))
			}
		}
	}
}

func TestARepeatedKeyOrKeyIDIsFoundAtAnyDistance(t *testing.T) {
	w := eightRoles()
	for later := range w.Roles {
		for earlier := range later {
			ids, keys := w.Grants(1), w.Grants(1)
			ids.Agents[later].KeyID, keys.Agents[later].PublicKey = ids.Agents[earlier].KeyID, keys.Agents[earlier].PublicKey
			for _, g := range []*wire.Grants{ids, keys} {
				g.Agents[earlier].Enabled, g.Agents[later].KeyEpoch = later%2 == 0, earlier%2
			}
			for field, grants := range map[string]*wire.Grants{"key_id": ids, "public_key": keys} {
				_, err := wire.Sign(w.Root, grants)
				require.ErrorContains(t, err, fmt.Sprintf("grants.agents[%d].%s: ", later, field))
			}
		}
	}
}

func TestEveryProposalOfAPlanIsChecked(t *testing.T) {
	w := eightRoles()
	for _, visit := range []int{0, 2, 63} {
		for _, role := range w.Roles {
			plan := w.Plan(w.Compliant("e", visit+1, 0))
			plan.Shadow = new(visit == 2)
			proposal := plan.Visits[visit][role]
			proposal.RequestedAutonomy = nil
			plan.Visits[visit][role] = proposal
			_, err := wire.Sign(w.Root, plan)
			require.ErrorContains(t, err, fmt.Sprintf("plan.visits[%d].%s: with admission", visit, role))
			delete(plan.Visits[visit], role)
			_, err = wire.Sign(w.Root, plan)
			require.ErrorContains(t, err, fmt.Sprintf("plan.visits[%d].%s: is missing", visit, role))
		}
	}
}

func TestNoVisitMayNameAnotherRole(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	for n := range 12 {
		visit, plan := n/4, w.Plan(w.Compliant("e", 3, 0))
		plan.Admission, plan.Shadow = n&1 > 0, new(n&2 > 0)
		plan.Visits[visit]["b"] = plan.Visits[visit]["a"]
		_, err := wire.Sign(w.Root, plan)
		require.ErrorContains(t, err, fmt.Sprintf("plan.visits[%d]: names a role", visit))
	}
}

func TestAKeyMustHaveTheLengthOfItsOwnAlgorithm(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	for _, actual := range wire.Algorithms() {
		for _, named := range wire.Algorithms() {
			key := target.NamedKey(actual, "key").Public().Hex()
			agent, observer, approver, series := manyGrants(1), manyGrants(1), manyGrants(1), w.Series("s", 1)
			agent.Agents[0].Algorithm, agent.Agents[0].PublicKey = named, key
			observer.Observers[0].Algorithm, observer.Observers[0].PublicKey = named, key
			approver.Approvers[0].Algorithm, approver.Approvers[0].PublicKey = named, key
			series.IngressAlgorithm, series.IngressKey = named, key
			for _, body := range []wire.Signable{agent, observer, approver, series} {
				_, err := wire.Sign(w.Root, body)
				require.Equal(t, actual == named, err == nil, "%s as %s: %v", actual, named, err)
			}
		}
	}
}

func TestEveryQuoteAndBackslashIsEscapedAndNothingElse(t *testing.T) {
	texts := []string{`\\\`, `"""`, `\"\"`, `a\`, `\u0041`, `,"signature":"`, `"}`}
	for c := ' '; c <= '~'; c++ {
		texts = append(texts, fmt.Sprintf("%cx%cy%c", c, c, c))
	}
	for _, text := range texts {
		encoded := wire.Encode(&wire.Closure{Episode: text})
		require.Equal(t, fmt.Sprintf("{%q:%q}", "episode", text), string(encoded))
		message, err := wire.Record{Data: wire.Frame(nil, wire.KindClosure, encoded, nil)}.Parse()
		require.NoError(t, err)
		require.Equal(t, &wire.Closure{Episode: text}, message.Body)
	}
}

func TestEachUpperCaseDigitIsRefusedAnywhereInASignature(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	envelope := target.Sign(w.Root, w.Grants(1))
	last := len(envelope) - len(`"}`) - 1
	for _, at := range []int{last - 127, last - 64, last} {
		for _, digit := range []byte("ABCDEF") {
			changed := slices.Clone(envelope)
			changed[at] = digit
			_, err := wire.Parse(changed)
			require.ErrorContains(t, err, "lower-case hex")
		}
	}
}

func TestNumbersInNamesAreDecimal(t *testing.T) {
	require.Equal(t, "s#1#9007199254740991", wire.EpisodeName("s#1", 1<<53-1))
	require.Equal(t, "s#10:63:r", (&wire.Binding{Series: "s", Number: 10, Visit: 63, Role: "r"}).Slot().String())
}
