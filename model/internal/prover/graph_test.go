package prover

import "testing"

func TestTheLastStepOfAnInductionIsKept(t *testing.T) {
	g := graph{Nodes: []node{{ID: "#i", Type: "isProtocolRule", Label: "Apply"}, {ID: "#i", Type: "lastAtom", Label: "#i"}}}
	if steps, err := g.linearise(); err != nil || len(steps) != 1 || steps[0].Rule != "Apply" {
		t.Errorf("got %v, %v", steps, err)
	}
}
