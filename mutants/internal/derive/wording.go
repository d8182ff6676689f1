package derive

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"hash/crc32"
	"regexp"

	"github.com/tac/tac/internal/schemata"
)

// The switches from FirstCheck up to [schemata.Switches] belong to the checks of wording in tests.
const (
	FirstCheck = schemata.Switches - checks
	checks     = 1 << 14
)

var (
	comparesText = regexp.MustCompile(`^strings\.(Contains|HasPrefix|HasSuffix)$`)
	isMessage    = regexp.MustCompile(`\.Error\(\)$|\.Detail$|^fmt\.Sprint\(\w*[eE]rr\)$`)
)

// MarkWording rewrites a file of tests or properties, so that [schemata.Says] makes each check of the words in
// an error or in a refusal's detail. It returns nil if the file has no such check.
func MarkWording(path string, text []byte) ([]byte, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	r := rewriter{tokens: files.File(file.Pos()), text: text, imports: map[string]string{}}
	// A check's switch depends on its own file alone, so that an edit elsewhere recompiles nothing.
	next := crc32.ChecksumIEEE([]byte(path))
	for n := range ast.Preorder(file) {
		call, ok := n.(*ast.CallExpr)
		if ok && len(call.Args) == 2 && comparesText.MatchString(r.source(call.Fun)) && isMessage.MatchString(r.source(call.Args[0])) {
			r.replace(call.Pos(), 0, fmt.Sprintf("_m.Says(%d, ", FirstCheck+next%checks))
			r.replace(call.Lparen, 1, ", ")
			next++
		}
	}
	return r.result(file), nil
}
