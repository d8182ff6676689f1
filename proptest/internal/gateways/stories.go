package gateways

import (
	"context"
	"strings"

	"github.com/tac/tac/proptest/internal/check"
)

// stories has a short script for each rule, so that no seed decides whether a rule is tried.
var stories = []struct{ name, script string }{
	{"a-spoiled-cache-changes-nothing", "call 0 write a 1; deny 0; spoil 0; kill 0 0; retry 0 0; earn 0 write; spoil 1; spoil 2; kill 1 0; retry 1 2"},
	{"a-prune-changes-nothing", "earn 0 write; call 0 write a 1; call 0 edit a 1; policy 1; prune; spoil 0; kill 0 0; approve 0; retry 0 0; retry 0 2"},
	{"a-restore-changes-nothing", "call 0 write a 1; deny 0; call 0 edit a 1; earn 0 write; call 0 write b 1; restore; retry 0 0; retry 1 5"},
	{"a-denial-holds-in-any-spelling", "call 0 write a 100; deny 0; call 1 write ./a 100.0; call 0 write /a 1e2; call 0 write link 100; call 0 write b 100"},
	{"a-relative-denial-holds-in-another-folder", "call 0 write a 1; deny 0; kill 1 1; call 1 write /a 1"},
	{"a-denial-ends-the-wait-of-other-spellings", "call 0 write a 1; call 0 write ./a 1; deny 1; approve 0"},
	{"a-declined-dialog-is-a-denial", "call 0 write a 1 decline; call 0 write b 1 cancel; call 0 write c 2 approve; retry 0 2"},
	{"a-dismissed-dialog-runs-nothing", "call 0 write a 1 wait; earn 0 write; say 0 0 cancel; call 0 edit a 1 wait; say 0 0 approve"},
	{"a-dialog-outlives-its-call", "call 0 write a 1 wait; approve 0; retry 1 0; answer 1 0; say 0 0 approve"},
	{"a-call-is-sent-again-during-its-dialog", "call 0 write a 1 wait; retry 0 0; say 0 0 approve; retry 0 0"},
	{"a-dialog-takes-its-turn", "earn 0 write; call 0 write a 1; answer 0 0; policy 6; call 0 read a 1 pause; retry 0 1; cancel 0 0; resume 0"},
	{"an-open-call-is-not-repeated", "earn 0 write; call 0 write a 100; call 1 write x/../a 100.0; kill 0 0; retry 0 1; resolve 0; retry 0 0"},
	{"a-read-may-be-repeated", "call 0 read a 1; retry 0 0; cancel 0 1; answer 0 1; answer 0 0; cancel 0 0"},
	{"a-rule-beats-an-approval", "call 0 write a 1; approve 0; policy 2; retry 0 0; call 0 write b 1; policy 3; approve 0"},
	{"an-approval-runs-once", "call 0 edit a 1; approve 0; retry 1 0; answer 1 0; retry 0 0"},
	{"an-approval-stays-in-its-place", "kill 1 1; call 0 edit /a 1; approve 0; retry 1 0"},
	{"an-approval-stays-with-its-files", "call 0 edit link 1; approve 0; relink; retry 0 0; relink; retry 0 0"},
	{"an-approval-lapses", "call 0 edit a 1; approve 0; retry 0 0 late; approve 1"},
	{"a-retry-keeps-its-id", "call 0 write a 1; retry 1 0; earn 0 write; retry 0 2; approve 2"},
	{"each-tool-earns-for-itself", "earn 0 edit; call 0 edit a 1; call 0 write a 1; earn 0 edit; call 0 edit b 1; kill 1 1; call 1 edit b 2"},
	{"level-3-takes-six", "earn 0 write; earn 0 wipe; earn 0 wipe; earn 0 wipe; earn 0 wipe; earn 0 wipe; earn 0 wipe; call 0 wipe a 1"},
	{"a-denial-takes-a-tools-trust", "earn 0 write; earn 0 edit; call 0 write c 1; policy 4; call 0 write b 1; deny 0; call 0 write a 1"},
	{"a-violation-takes-all-trust", "earn 0 write; earn 0 edit; earn 0 edit; policy 2; call 0 read a 1; call 0 write b 1"},
	{"the-operator-takes-trust", "earn 0 write; earn 0 edit; reset write; call 0 write a 1; reset; call 0 edit a 1"},
	{"a-revoked-approver-counts-for-nothing", "call 0 write a 1; approve 0 guest; revoke; retry 0 0; approve 0 guest"},
	{"a-revoked-approval-is-denied", "call 0 write a 1; approve 0 guest; revoke; deny 0; retry 1 0; call 0 write b 1"},
	{"an-approval-is-withdrawn", "call 0 edit a 1; approve 0; deny 0; retry 0 0; call 0 edit b 1; approve 0; retry 0 0 pause; deny 0; resume 0"},
	{"two-gateways-race", "earn 0 write; call 0 write a 1 pause; retry 1 0; resume 0; call 0 edit a 1; approve 0; retry 0 0 pause; retry 1 0; resume 0"},
	{"a-cancelled-call-stays-open", "earn 0 write; call 0 write a 1; cancel 0 0; answer 0 0; retry 0 0"},
	{"a-late-answer-leaves-it-open", "earn 0 write; call 0 write a 1; timeout 0; answer 0 0; retry 0 0"},
	{"an-unwritten-answer-leaves-it-open", "earn 0 write; call 0 write a 1; lose 0 0; retry 0 0"},
	{"a-retry-puts-it-in-doubt", "earn 0 write; call 0 write a 1; retry 0 0; answer 0 0; retry 0 0"},
	{"a-busy-gateway-heeds-the-order", "earn 0 write; call 0 write a 1; call 0 read a 1 pause; retry 0 1; answer 0 0; resume 0; retry 0 0"},
	{"a-cancellation-crosses-the-answer", "earn 0 write; call 0 write a 1; answer 0 0; cancel 0 0; cancel 0 0; retry 1 0; resolve 0; retry 1 0"},
	{"a-task-stays-open", "earn 0 write; call 0 write a 1; task 0 0; timeout 0; retry 1 0; notify 0 0; retry 0 0"},
	{"a-doubted-task-must-be-fetched", "earn 0 write; call 0 write a 1; task 0 0; retry 0 0; notify 0 0; retry 1 0; fetch 0 0; cancel 0 0; retry 0 0"},
}

// Stories returns the scripts as cases.
func Stories() (cases []check.Case) {
	for _, story := range stories {
		cases = append(cases, check.Case{Name: story.name, Run: func(ctx context.Context, dir string) error {
			return Script{Setup{Window: 7}, strings.Split(story.script, ";")}.Play(ctx, dir)
		}})
	}
	return cases
}
