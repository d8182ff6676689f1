package rpc_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/rpc"
)

func TestAnIDIsKnownInAnySpelling(t *testing.T) {
	for id, copied := range map[string]string{
		`1`: `1.0`, `100`: `1e2`, `0`: `-0`, `"a"`: `"\u0061"`, `"a/b"`: `"a\/b"`, `""`: `""`, `9007199254740993`: `9007199254740992`,
	} {
		require.NotEmpty(t, rpc.Key([]byte(id)), id)
		require.Equal(t, rpc.Key([]byte(id)), rpc.Key([]byte(copied)), id)
		require.Equal(t, copied, string(rpc.ID([]byte(copied))), "an id keeps its spelling")
	}
}

func TestDifferentIDsHaveDifferentKeys(t *testing.T) {
	ids := map[string]string{}
	long := `"` + strings.Repeat("x", 2000)
	for _, id := range []string{
		`1`, `"1"`, `-1`, `1.5`, `"1.0"`, `16777216`, `16777217`, `"a"`, `"A"`, `"a "`, `""`, `0`, `"null"`, `" a"`, `"\"a\""`, `"a\u0000"`,
		`4294967297`, `9007199254740990`, `9007199254740991`, `1e20`, `1e21`, `1e-9`, `2e-9`, `"\u00e9"`, `"e\u0301"`, long + `1"`, long + `2"`,
	} {
		key := rpc.Key([]byte(id))
		require.NotContains(t, ids, key, id)
		ids[key] = id
	}
}

func TestOnlyAStringOrANumberIsAnID(t *testing.T) {
	for _, value := range []string{``, `null`, `true`, `[1]`, `{"id":1}`, `"open`, `1e999`} {
		require.Empty(t, rpc.Key([]byte(value)), value)
		require.Nil(t, rpc.ID([]byte(value)), value)
	}
}

func TestDecodeKeepsWhatHasTheRightShape(t *testing.T) {
	require.Equal(t,
		rpc.Message{Version: "2.0", ID: []byte(`"a"`), Method: "m", Params: []byte(`{ }`), Result: []byte(`null`)},
		rpc.Decode[rpc.Message]([]byte(`{"jsonrpc":"2.0","id":"a","method":"m","params":{ },"result":null,"other":1}`)))
	require.Equal(t, rpc.Message{Version: "2.0", ID: []byte(`1`)}, rpc.Decode[rpc.Message]([]byte(`{"jsonrpc":"2.0","method":7,"id":1}`)))
	require.Zero(t, rpc.Decode[rpc.Message]([]byte(`{"jsonrpc":"2.0","id":1`)))
	require.Zero(t, rpc.Decode[rpc.Message](nil))
}

func TestTheLinesThatAreWritten(t *testing.T) {
	id := []byte(`1.0`)
	for want, line := range map[string][]byte{
		`{"jsonrpc":"2.0","id":1.0,"method":"a\"b","params":{ "n":1.50 }}`:        rpc.Request(id, `a"b`, []byte(`{ "n":1.50 }`)),
		`{"jsonrpc":"2.0","id":1.0,"result":{ "n":1.50 }}`:                        rpc.Result(id, []byte(`{ "n":1.50 }`)),
		`{"jsonrpc":"2.0","id":1.0,"error":{"code":-32600,"message":"a\n\"b\""}}`: rpc.Error(id, rpc.InvalidRequest, "a\n\"b\""),
		`{"jsonrpc":"2.0","id":1.0,"error":{"code":-32601,"message":""}}`:         rpc.Error(id, rpc.MethodNotFound, ""),
		`{"jsonrpc":"2.0","id":1.0,"error":{"code":-32603,"message":"%s"}}`:       rpc.Error(id, rpc.InternalError, "%s"),
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no"}}`:      rpc.Error(nil, rpc.ParseError, "no"),
	} {
		require.Equal(t, want, string(line))
	}
}

func TestAnErrorCarriesAnyTextAsJSONOnOneLine(t *testing.T) {
	for c := range rune(256) {
		line := rpc.Error(nil, rpc.InternalError, string(c))
		require.NotContains(t, string(line), "\n")
		require.Equal(t, string(c), rpc.Decode[struct{ Error struct{ Message string } }](line).Error.Message)
	}
}
