package wire

import (
	"fmt"
	"slices"
)

// check applies the rules that span several fields. It returns "field: problem", or "".
func check(body Body) string {
	if signable, ok := body.(Signable); ok && *signable.schema() != body.Kind().Prefix() {
		return "schema: must be " + body.Kind().Prefix()
	}
	switch v := body.(type) {
	case *Request:
		return checkEventID(v.EventID, v.Slot())
	case *Receipt:
		return checkEventID(v.EventID, v.Slot())
	case *Grants:
		return checkGrants(v)
	case *Plan:
		return checkPlan(v)
	case *Series:
		if problem := checkKeyLength(v.IngressAlgorithm, v.IngressKey); problem != "" {
			return "ingress_key: " + problem
		}
		return checkRoles(v.Roles)
	}
	return ""
}

func checkEventID(id string, slot Slot) string {
	if want := slot.String(); id != want {
		return fmt.Sprintf("event_id: must be %q", want)
	}
	return ""
}

func checkKeyLength(algorithm Algorithm, key string) string {
	if want := 2 * schemes[algorithm].PublicKeySize(); len(key) != want {
		return fmt.Sprintf("has %d hex digits, and a key for %s has %d", len(key), algorithm, want)
	}
	return ""
}

func checkGrants(v *Grants) string {
	ids, keys := map[string]bool{}, map[string]bool{}
	entry := func(id string, algorithm Algorithm, key string) string {
		if ids[id] {
			return fmt.Sprintf("key_id: %q is listed twice", id)
		}
		if keys[key] {
			return "public_key: is listed twice"
		}
		ids[id], keys[key] = true, true
		if problem := checkKeyLength(algorithm, key); problem != "" {
			return "public_key: " + problem
		}
		return ""
	}
	for i, grant := range v.Agents {
		if problem := entry(grant.KeyID, grant.Algorithm, grant.PublicKey); problem != "" {
			return fmt.Sprintf("agents[%d].%s", i, problem)
		}
	}
	for i, grant := range v.Observers {
		if problem := entry(grant.KeyID, grant.Algorithm, grant.PublicKey); problem != "" {
			return fmt.Sprintf("observers[%d].%s", i, problem)
		}
	}
	for i, grant := range v.Approvers {
		if problem := entry(grant.KeyID, grant.Algorithm, grant.PublicKey); problem != "" {
			return fmt.Sprintf("approvers[%d].%s", i, problem)
		}
	}
	return ""
}

func checkRoles(roles []string) string {
	for i, role := range roles {
		if slices.Contains(roles[:i], role) {
			return fmt.Sprintf("roles: %q is listed twice", role)
		}
	}
	return ""
}

func checkPlan(v *Plan) string {
	if problem := checkRoles(v.Roles); problem != "" {
		return problem
	}
	for i, visit := range v.Visits {
		for _, role := range v.Roles {
			p, present := visit[role]
			if !present {
				return fmt.Sprintf("visits[%d].%s: is missing", i, role)
			}
			if v.Admission && (p.Agent == "" || p.Operation == "" || p.Resource == "" || p.RequestedAutonomy == nil) {
				return fmt.Sprintf("visits[%d].%s: with admission it needs agent, operation, resource and requested_autonomy", i, role)
			}
		}
		if len(visit) > len(v.Roles) {
			return fmt.Sprintf("visits[%d]: names a role that is not in roles", i)
		}
	}
	return ""
}
