package bridge

import (
	"fmt"
	"os"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/suite"
)

// readers rewrite a log as steps of each theory.
var readers = map[string]func(*spthy.Theory, abstract.Log) (abstract.Run, error){
	"receipt": abstract.Receipt,
	"composed": func(t *spthy.Theory, log abstract.Log) (abstract.Run, error) {
		return abstract.Composed(t, abstract.Roles(), log)
	},
	"series":   func(t *spthy.Theory, log abstract.Log) (abstract.Run, error) { return abstract.Series(t, log) },
	"approval": func(t *spthy.Theory, log abstract.Log) (abstract.Run, error) { return abstract.Approval(t, log) },
}

// Paths checks single logs against a theory that the caller names. It is safe for concurrent use.
type Paths struct{ models map[string]*model }

// NewPaths reads the theories from the source tree at root.
func NewPaths(root string) (Paths, error) {
	tree := os.DirFS(root)
	theories, err := suite.Load(tree)
	if err != nil {
		return Paths{}, err
	}
	p := Paths{map[string]*model{}}
	for _, theory := range theories {
		parsed, err := theory.Base.Source.Parse()
		if err != nil {
			return Paths{}, err
		}
		p.models[theory.Name] = &model{theory, tree, parsed}
	}
	return p, nil
}

// Check requires that a log is a run of the theory, and that every lemma is true of it. The log must have the theory's shape.
func (p Paths) Check(theory string, root *wire.PublicKey, records []wire.Record) error {
	m, read := p.models[theory], readers[theory]
	if m == nil || read == nil {
		return fmt.Errorf("no log can be read as a run of the theory %s", theory)
	}
	run, err := read(m.parsed, abstract.Log{Root: abstract.KeyOf(root), Records: records})
	if err != nil {
		return err
	}
	return m.conforms(run.Steps)
}
