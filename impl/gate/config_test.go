package gate

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

func TestEachFieldIsCheckedWhicheverOthersAreGiven(t *testing.T) {
	legal := []string{`"earn":"approved"`, `"window":5`, `"prior_weight":"3"`, `"beta":["0","1/5","9/20","7/10"]`, `"nu":["1","4/5","1/2","1/4"]`}
	illegal := map[string][]string{
		"earn": {`"other"`}, "window": {`0`, `1001`}, "prior_weight": {`"0"`, `"x"`},
		"beta": {`["1/5","1/5","1/2","1/2"]`, `["0","1/2","1/5","1/2"]`, `["0","0","0","1"]`, `["0"]`},
		"nu":   {`["4/5","4/5","1/2","1/4"]`, `["1","4/5","1/2","4"]`, `["1","1","1","0"]`, `["1"]`},
	}
	for _, rule := range Rules() {
		for subset := range 1 << len(legal) {
			given := []string{`"rule":"` + rule + `"`}
			for i, member := range legal {
				if subset>>i&1 == 1 {
					given = append(given, member)
				}
			}
			others := "{" + strings.Join(given, ",") + "}"
			for field, values := range illegal {
				for _, value := range values {
					var c wire.Controller
					require.NoError(t, json.Unmarshal([]byte(others), &c))
					newGate(t, c)
					require.NoError(t, json.Unmarshal([]byte(`{"`+field+`":`+value+`}`), &c))
					_, err := New(c, []string{"a"})
					require.ErrorContains(t, err, "controller."+field+":", "%s in %s", value, others)
				}
			}
		}
	}
}
