package proptest

import (
	"context"
	"fmt"
	"strings"

	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/scenario"
)

// explanations checks that each refusal names its cause. The words are this store's and not the protocol's,
// so these are no scenarios for other targets.
func explanations() (cases []check.Case) {
	const (
		setting = "{algorithm: Ed25519, roles: [a], autonomy: [1], controller: {rule: static}, admission: true, approvers: true, memory: true, steps: [%s]}"
		request = "{do: request, role: a}, "
		decided = request + "{do: receipt, role: a}, "
	)
	for _, c := range []struct{ name, steps, says string }{
		{"agent-disabled", "{do: grants, role: a, change: disable}, " + request, `"a/0" is disabled`},
		{"agent-name", "{do: request, role: a, fault: other-name}", `"a/0" is granted to "agent a", with Ed25519 and epoch 0`},
		{"agent-signature", "{do: request, role: a, fault: forged}", `the key "a/0"`},
		{"agent-scope", "{do: request, role: a, fault: other-resource}", `"a/0" does not cover this resource`},
		{"agent-episode", "{do: request, role: a, episode: 1}", `no episode "e1"`},
		{"agent-is-root", "{do: grants, set: {agents.a/0.public_key: key of root}}", `"a/0" is the root's`},
		{"observer-disabled", "{do: grants, change: disable}, {do: receipt, role: a}", `"observer/0" is disabled`},
		{"observer-name", "{do: receipt, role: a, fault: other-name}", `"observer/0" is granted to "observer", with Ed25519 and epoch 0`},
		{"observer-signature", "{do: receipt, role: a, fault: forged}", `the key "observer/0"`},
		{"observer-scope", "{do: receipt, role: a, fault: other-evidence}", `"observer/0" does not cover this evidence_type`},
		{"observer-episode", "{do: receipt, role: a, episode: 1}", `no episode "e1"`},
		{"observer-is-root", "{do: grants, fault: root-as-observer}", `"newcomer" is the root's`},
		{"approver-disabled", "{do: grants, change: disable, approver: true}, {do: approval, role: a}", `"approver/0" is disabled`},
		{"approver-name", "{do: approval, role: a, fault: other-name}", `"approver/0" is granted to "approver", with Ed25519 and epoch 0`},
		{"approver-signature", "{do: approval, role: a, fault: forged}", `the key "approver/0"`},
		{"approver-scope", "{do: approval, role: a, fault: other-subject}", `"approver/0" does not cover this subject`},
		{"approver-episode", "{do: approval, role: a, episode: 1}", `no episode "e1"`},
		{"approver-is-root", "{do: grants, set: {approvers.approver/1.public_key: key of root}}", `"approver/1" is the root's`},
		{"observer-subject", "{do: receipt, role: a, fault: other-subject}", `"observer/0" does not cover this subject`},
		{"no-such-visit", "{do: dispatch, role: a, set: {visit: -1}}", `"e0:-1:a" has no admitted request`},
		{"other-command", request + "{do: dispatch, role: a, fault: other-payload}", "not those of the admitted request"},
		{"undecided", request + "{do: dispatch, role: a}", "waiting for receipts of visit 0"},
		{"revoked", decided + "{do: grants, change: drop}, {do: dispatch, role: a}", "signed the receipt"},
	} {
		cases = append(cases, check.Case{Name: c.name, Run: func(ctx context.Context, _ string) error {
			s, err := scenario.Parse(fmt.Appendf(nil, setting, c.steps))
			if err != nil {
				return err
			}
			played, err := s.Run(ctx)
			if err != nil {
				return err
			}
			if last := played.Steps[len(s.Steps)-1]; !strings.Contains(last.Detail, c.says) {
				return check.Violated("the refusal says %q, and not %q", last.Detail, c.says)
			}
			return nil
		}})
	}
	return cases
}
