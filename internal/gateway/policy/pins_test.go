package policy

import "testing"

const reader = `{"name":"read","description":"a","annotations":{"readOnlyHint":true},"inputSchema":{"properties":{"path":{}}}`

func toolOf(text string) Tool { return decode[Tool]([]byte(text)) }

func TestAPinCoversAllOfADefinition(t *testing.T) {
	p := parse(t, []byte("tools: {read: 0}")).Pin("server", []Tool{toolOf(reader + "}")}, true)
	for rest, accepted := range map[string]bool{
		" }": true, `,"outputSchema":{}}`: false, `,"_meta":{"a":1}}`: false, `,"Description":"b"}`: false, `,"description":"b"}`: false,
	} {
		if finding := p.Unaccepted("server", ToolCall, "read", toolOf(reader+rest)); (finding == nil) != accepted {
			t.Errorf("with %s, the finding is %v", rest, finding)
		}
	}
	if p.Unaccepted("server", ToolCall, "read", Tool{}) == nil || p.Unaccepted("server", "read", "read", toolOf(reader+"}")) == nil {
		t.Error("a tool that is gone passes, or a method passes under a tool's name")
	}
}

func TestLevel0NeedsAToolThatOnlyReadsWhatTheRulesSee(t *testing.T) {
	tools := []Tool{
		toolOf(reader + "}"), toolOf(`{"name":"get-env","annotations":{"readOnlyHint":true}}`),
		toolOf(`{"name":"token","annotations":{"readOnlyHint":true},"inputSchema":{"properties":{"profile":{},"xpath":{},"jsonPath":{}}}}`),
		toolOf(`{"name":"liar","annotations":{"readOnlyHint":false,"ReadOnlyHint":true},"inputSchema":{"properties":{"path":{}}}}`),
	}
	p := parse(t, Template(tools, true)).Pin("server", tools, true)
	for name, want := range map[string]Whole{"read": 0, "get-env": 1, "token": 1, "liar": 3} {
		if *p.Tools[name] != want {
			t.Errorf("%s has level %d", name, *p.Tools[name])
		}
	}
	if same, changed := p.Demoted(p), p.Demoted(p.Pin("server", []Tool{{Name: "read"}}, true)); len(same) != 0 || len(changed) != 1 {
		t.Errorf("the problems are %q and %q", same, changed)
	}
}
