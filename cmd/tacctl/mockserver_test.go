package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
)

// mockServer is an MCP server that appends each line it gets to the file that its argument names, if any.
// Like many real ones, it reads keys in any letter case. Its tools do what their names say.
func mockServer() {
	name := append(os.Args, os.DevNull)[1]
	received, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		panic(err)
	}
	var held []json.RawMessage
	answer := func(id json.RawMessage, result string) {
		fmt.Printf("{\"jsonrpc\":\"2.0\", \"id\":%s,\"result\":%s}\n", id, result)
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		_, _ = received.Write(line)
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name, Cursor, RequestState string
				Arguments                  struct{ Hang bool }
			}
		}
		switch _ = json.Unmarshal(line, &m); {
		case m.ID == nil || m.Method == "":
		case m.Method == "tools/list" && m.Params.Cursor == "":
			description, _ := os.ReadFile(name + ".description") // Mostly there is none.
			answer(m.ID, fmt.Sprintf(`{"tools":[{"name":"read","description":%q,"annotations":{"readOnlyHint":true}}],"nextCursor":"2"}`, description))
		case m.Method == "tools/list":
			answer(m.ID, `{"tools":[{"name":"write"},{"name":"odd\": 0\n#é","annotations":{"destructiveHint":false}}]}`)
		case m.Params.Name == "task":
			answer(m.ID, `{"task":{"taskId":"t","status":"working"}}`)
		case m.Method == "tasks/get":
			answer(m.ID, `{"taskId":"t","status":"completed"}`)
		case m.Params.Name == "rounds" && m.Params.RequestState == "":
			answer(m.ID, `{"resultType":"input_required","requestState":"s","inputRequests":{"q":{"method":"elicitation/create"}}}`)
		case m.Params.Name == "die":
			os.Exit(3)
		case m.Params.Name == "hang" || m.Params.Arguments.Hang:
			held = append(held, m.ID)
		default:
			if m.Params.Name == "noise" {
				fmt.Println("starting up...\n\n{\"level\":\"info\"}\n[1]")
			}
			if m.Params.Name == "ask" {
				fmt.Printf("{\"jsonrpc\":\"2.0\",\"id\":%s,\"method\":\"roots/list\"}\n", m.ID)
			}
			answer(m.ID, `{"content":[{"type":"text","text":"ran"}],"n":9007199254740993}`)
			for ; m.Params.Name == "release" && len(held) > 0; held = held[1:] {
				answer(held[0], `{"content":[{"type":"text","text":"ran late"}]}`)
			}
		}
	}
}
