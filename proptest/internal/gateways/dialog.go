package gateways

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tac/tac/oracle"
)

// dialog is a question to the person at a client. Its call is held until it ends, or until the call is released.
type dialog struct {
	id             json.RawMessage
	call           call
	request, visit int
	held           bool
}

func (g *gateway) say(d *dialog, says string) error {
	g.drive(dialogResult(d.id, says))
	return g.expectReturn(d, says)
}

// expectReturn tells the model how a dialog has ended, and checks what becomes of its call.
func (g *gateway) expectReturn(d *dialog, says string) error {
	g.dialogs = slices.DeleteFunc(g.dialogs, func(other *dialog) bool { return other == d })
	switch says {
	case "approve":
		g.model.Approve(d.visit, operator, time.Now())
	case "deny", "decline":
		g.model.Deny(d.visit, operator)
	}
	if !d.held {
		return nil
	}
	outcome, visit := g.model.Return(g.number, d.visit, g.modelled(d.call), time.Now())
	if outcome == oracle.CallWaits {
		return errors.Join(g.expect(d.request, d.call, outcome, visit), g.release(func(d *dialog) bool { return d.visit == visit }))
	}
	return g.expect(d.request, d.call, outcome, visit)
}

// release checks that the chosen dialogs' calls have been refused.
func (g *gateway) release(chosen func(*dialog) bool) (err error) {
	for _, d := range g.dialogs {
		if d.held && chosen(d) {
			d.held, err = false, errors.Join(err, g.expectRefusal(d.request, oracle.CallWaits, d.visit))
		}
	}
	return err
}
