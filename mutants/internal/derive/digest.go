package derive

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"io"
	"strings"
)

// Digest identifies some content.
type Digest [sha256.Size]byte

// Function is a declared function, with the function literals inside it.
type Function struct {
	// Switch is noted when a run enters the function.
	Switch int
	// Digest covers the function's name, its body and the names of its mutants.
	Digest Digest
}

func (w *walker) digestOf(body *ast.BlockStmt, mutants []Mutant) Digest {
	sum := sha256.New()
	fmt.Fprintln(sum, w.path, w.function)
	writeTokens(sum, []byte(w.source(body)))
	for _, m := range mutants {
		fmt.Fprintln(sum, m.Name)
	}
	return Digest(sum.Sum(nil))
}

// outline returns a digest of the file without the bodies of its functions.
func (w *walker) outline(file *ast.File) Digest {
	sum, from := sha256.New(), 0
	for _, declaration := range file.Decls {
		if d, ok := declaration.(*ast.FuncDecl); ok {
			writeTokens(sum, w.text[from:w.offset(d.Body.Pos())])
			from = w.offset(d.Body.End())
		}
	}
	writeTokens(sum, w.text[from:])
	return Digest(sum.Sum(nil))
}

// writeTokens writes code without its layout, and without the comments that the compiler ignores.
func writeTokens(w io.Writer, code []byte) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, scanner.ScanComments)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind != token.COMMENT || strings.HasPrefix(text, "//go:") {
			fmt.Fprintf(w, "%d %q\n", kind, text)
		}
	}
}
