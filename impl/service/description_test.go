package service

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// description is the part of openapi.yaml that the tests find their way by.
type description struct {
	Paths map[string]map[string]struct {
		Security  []map[string][]string
		Responses map[string]struct {
			Ref     string `yaml:"$ref"`
			Content map[string]struct{}
		}
	}
}

var readDescription = sync.OnceValues(func() (d description, err error) {
	err = yaml.Unmarshal(openAPI, &d)
	return d, err
})

// schemas compiles the schemas in the description, each once. The tests do not run side by side.
var schemas = sync.OnceValues(func() (*jsonschema.Compiler, error) {
	var document any
	compiler := jsonschema.NewCompiler()
	if err := yaml.Unmarshal(openAPI, &document); err != nil {
		return nil, err
	}
	return compiler, compiler.AddResource("openapi.json", document)
})

func described(t *testing.T) description {
	d, err := readDescription()
	require.NoError(t, err)
	return d
}

func operationPointer(pattern, method string) string {
	return "#/paths/" + strings.ReplaceAll(pattern, "/", "~1") + "/" + strings.ToLower(method)
}

// validate checks JSON against the schema of the request body or response at a pointer into the description.
func validate(t *testing.T, pointer string, text []byte) error {
	compiler, err := schemas()
	require.NoError(t, err)
	schema, err := compiler.Compile("openapi.json" + pointer + "/content/application~1json/schema")
	require.NoError(t, err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	return schema.Validate(value)
}

// checkAgainstDescription checks an answer, as every test's answers are checked.
func (r *running) checkAgainstDescription(request *http.Request, status int, text []byte) {
	pattern, _ := patternOf(request.URL.EscapedPath())
	operation, known := described(r.t).Paths[pattern][strings.ToLower(request.Method)]
	if !known {
		return
	}
	for _, key := range []string{strconv.Itoa(status), fmt.Sprint(status/100, "XX"), "default"} {
		response, listed := operation.Responses[key]
		if !listed {
			continue
		}
		pointer := response.Ref
		if response.Content != nil {
			pointer = operationPointer(pattern, request.Method) + "/responses/" + key
		}
		if pointer != "" {
			require.NoError(r.t, validate(r.t, pointer, text))
		}
		return
	}
	r.t.Errorf("the description of %s %s lacks the status %d", request.Method, pattern, status)
}

func TestEachRouteDescribesItsOwnKindOfMessage(t *testing.T) {
	w := target.NewWorld(wire.MLDSA44, "a")
	positions := w.Compliant("e", 1, 0)
	request, receipt := w.Pair(positions[0])
	messages := map[string][]byte{
		"/v1/grants":   target.Sign(w.Root, w.Grants(1)),
		"/v1/plans":    target.Sign(w.Root, w.Plan(positions)),
		"/v1/series":   target.Sign(w.Root, w.Series("s", 1)),
		"/v1/bindings": target.Sign(w.Ingress, w.Binding("s", 0, positions[0])),
		"/v1/requests": request,
		"/v1/receipts": receipt,
	}
	for route := range messages {
		for own, envelope := range messages {
			if err := validate(t, operationPointer(route, "POST")+"/requestBody", envelope); (err == nil) != (own == route) {
				t.Errorf("the schema of %s says of a %s: %v", route, wire.KindOf(envelope), err)
			}
		}
	}
}

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	var listed, served []string
	for path, methods := range described(t).Paths {
		for method, operation := range methods {
			listed = append(listed, fmt.Sprint(strings.ToUpper(method), path, operation.Security))
		}
	}
	for _, r := range routes {
		security := []string{anyone: "[]", executor: "[map[executor:[]] map[admin:[]]]", admin: "[map[admin:[]]]"}[r.access]
		served = append(served, r.method+r.pattern+security)
	}
	slices.Sort(listed)
	if slices.Sort(served); !slices.Equal(listed, served) {
		t.Errorf("openapi.yaml has\n%v\nand the service\n%v", listed, served)
	}
}
