package storetest

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RequireNoSecret requires that a text has neither the word "secret", nor the start of a position's usual payload, nor
// any of the other secrets. It looks for each as text, quoted or not, in base64, in hex and as a list of bytes.
func RequireNoSecret(t *testing.T, text string, others ...string) {
	t.Helper()
	text = strings.ReplaceAll(text, `\`, "")
	for _, secret := range append(others, "secret", `{"operation"`) {
		raw := []byte(secret)
		for _, spelling := range []string{
			secret, base64.StdEncoding.EncodeToString(raw[:len(raw)/3*3]), hex.EncodeToString(raw), strings.Trim(fmt.Sprintf("%d", raw), "[]"),
		} {
			require.NotContains(t, text, spelling)
		}
	}
}
