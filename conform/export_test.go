package conform

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target/remote"
)

// follow plays a vector's file as docs/conform.md says, and returns the first difference.
func follow(t *testing.T, path string, command remote.Command) string {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	require.NoError(t, err)
	var v vector
	require.NoError(t, json.NewDecoder(unpacked).Decode(&v))
	var stores []*remote.Process
	for _, s := range v.Stores {
		root, err := wire.ParsePublicKey([]byte(s.Root))
		require.NoError(t, err)
		started, err := command.Start(t.Context(), t.TempDir(), root, s.Audience)
		require.NoError(t, err)
		defer started.Close()
		stores = append(stores, started.(*remote.Process))
	}
	for _, x := range v.Steps {
		p, token := stores[x.Store], ""
		if x.Restart {
			require.NoError(t, p.Restart(t.Context()))
			continue
		}
		if x.Token {
			token = p.Token
		}
		status, answer, err := p.Do(t.Context(), x.Method, x.Path, token, append([]byte(x.Body), x.BodyBase64...))
		require.NoError(t, err)
		var got, want any
		_, _ = json.Unmarshal(answer, &got), json.Unmarshal(x.Answer, &want)
		if status != x.Status || !includes(got, want) {
			return fmt.Sprintf("%s %s is answered %d %s", x.Method, x.Path, status, answer)
		}
	}
	return ""
}

func includes(got, want any) bool {
	fields, isObject := want.(map[string]any)
	if !isObject {
		return want == nil || reflect.DeepEqual(got, want)
	}
	held, _ := got.(map[string]any)
	for name, value := range fields {
		if !includes(held[name], value) {
			return false
		}
	}
	return true
}

func TestVectorsPassASoundTargetAndNoFlawedOne(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if n, err := Export(t.Context(), server("none"), eventful(t), dir); n != 1 || err != nil {
		t.Fatal(n, err)
	}
	for _, flaw := range []string{"none", "takes forgeries", "forgets", "wrong status"} {
		if difference := follow(t, filepath.Join(dir, "eventful.json.gz"), server(flaw)); (difference == "") != (flaw == "none") {
			t.Errorf("%s: got %q", flaw, difference)
		}
	}
	if _, err := Export(t.Context(), server("none"), eventful(t), dir); err == nil {
		t.Error("a second export went into the same folder")
	}
	if _, err := Export(t.Context(), server("takes forgeries"), eventful(t), t.TempDir()); err == nil {
		t.Error("answers were exported that the oracle does not give")
	}
}
