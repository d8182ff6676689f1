package controller

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/wire"
)

// FromPlan reads the controller and the number of roles of a plan or a standing plan. It may be signed, or be the text
// that `tacctl sign` takes. No signature is checked.
func FromPlan(text []byte) (c wire.Controller, roles int, err error) {
	type body struct {
		Controller json.RawMessage `json:"controller"`
		Roles      []string        `json:"roles"`
	}
	var outer struct {
		body
		Plan      json.RawMessage `json:"plan"`
		Series    json.RawMessage `json:"series"` // the body of a signed standing plan, and the name of an unsigned one
		Signature string          `json:"signature"`
	}
	if err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &outer); err == nil && outer.Signature != "" {
		err = json.Unmarshal([]byte(cmp.Or(string(outer.Plan), string(outer.Series), "{}")), &outer.body)
	}
	if err != nil {
		return c, 0, fmt.Errorf("it is no plan in JSON: %w", err)
	}
	if outer.Controller == nil || outer.Roles == nil {
		return c, 0, errors.New("a plan has a controller and roles, and this lacks one")
	}
	decoder := json.NewDecoder(bytes.NewReader(outer.Controller))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return c, 0, fmt.Errorf("controller: %w", err)
	}
	return c, len(outer.Roles), nil
}
