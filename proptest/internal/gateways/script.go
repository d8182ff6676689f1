// Package gateways runs several gateways on one real store, beside the oracle's model of them (section C of
// spec/protocol.md). Each has its real session and guard, and the simulation plays their clients, their servers, the clock
// and the operator. After every step, each answer, each effect and the log must be what the model says.
package gateways

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Step is one line of a script: a verb and its words. A step that has nothing to act on does nothing. G is a gateway's
// number, and K picks the K-th latest of whatever the verb can act on.
//
//	call G TOOL PATH NUMBER [HOW]  The client calls a tool. PATH is a, b, c, link, ./a, x/../a, or /a for the whole path of a.
//	retry G K [HOW]                It sends a call again. HOW is pause (before the claim), late (a day on), or what the
//	                               person says in a dialog: approve, deny, decline or cancel. With wait, the dialog stays open.
//	say G K WHAT                   The person ends a dialog that is open.
//	resume G                       A paused gateway goes on.
//	answer G K, lose G K           The server answers. With lose, the client has gone, and the gateway is started again.
//	task G K, notify G K, fetch G K  The server answers with a task or says that one has finished, or the client fetches one.
//	cancel G K, timeout G          The client cancels a call, or the time runs out for all.
//	kill G FOLDER                  The gateway is started again, with that folder as its client's root.
//	earn G TOOL                    A new call is approved, sent again and answered.
//	approve K [guest], deny K [guest]  An approver decides a visit. With "waiting" in place of guest, K counts those that wait.
//	revoke, reset [TOOL], resolve K, policy K  The operator acts.
//	relink, prune, restore, spoil K  The link is turned between a and b, or the store's files change.
type Step []string

func (s Step) String() string { return strings.TrimSpace(strings.Join(s, " ")) }

func (s Step) word(i int) string {
	if i < len(s) {
		return s[i]
	}
	return ""
}

func (s Step) number(i int) int {
	n, _ := strconv.Atoi(s.word(i)) // A number that is left out is 0.
	return max(n, 0)
}

// Setup is what stays the same through a run.
type Setup struct {
	Unsupervised bool `yaml:"unsupervised"`
	Window       int  `yaml:"window"`
}

// Script is a run that can be saved and played again. Each of its steps must have something to act on.
type Script struct {
	Setup `yaml:",inline"`
	Steps []string `yaml:"gateways"`
}

// IsScript reports whether a file holds a script, and not a scenario or a schedule.
func IsScript(text []byte) bool {
	var s Script
	return yaml.Unmarshal(text, &s) == nil && s.Steps != nil
}

func (s Script) String() string {
	text, _ := yaml.Marshal(s) // It holds only what YAML can say.
	return string(text)
}

// Play runs the script in an empty folder.
func (s Script) Play(ctx context.Context, dir string) (err error) {
	w, err := newWorld(ctx, dir, s.Setup)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	for i, line := range s.Steps {
		step := Step(strings.Fields(line))
		acted, err := w.take(step)
		if err == nil && !acted {
			err = errors.New("it has nothing to act on")
		}
		if err == nil {
			err = w.compareViews()
		}
		if err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, step, err)
		}
	}
	return nil
}
