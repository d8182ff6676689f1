package relay

import (
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// Event is something that has happened to a session.
type Event interface{ event() }

// The events.
type (
	// ClientLine is a line from the client. Congested says that the server has fallen far behind in its reading.
	ClientLine struct {
		Text      []byte
		Congested bool
	}
	// ServerLine is a line from the server.
	ServerLine struct{ Text []byte }
	// ClientOverflow is a line from the client that was too long to read.
	ClientOverflow struct{ rpc.Skimmer }
	// ServerOverflow is a line from the server that was too long to read.
	ServerOverflow struct{ rpc.Skimmer }
	// Written follows each [ToClient], in their order. Once one has failed, all later ones must fail.
	Written struct{ OK bool }
	// Tick says that time has passed.
	Tick struct{}
	// ClientClosed is the end of the client's lines.
	ClientClosed struct{}
	// ServerEnded is the end of the server's lines.
	ServerEnded struct{}
	// Stop tells the session to take no further line of the client's.
	Stop struct{}

	// Ruling follows each [Task].
	Ruling struct {
		// Policy is the one that is in force now.
		Policy *policy.Policy
		// Refusal says, for the agent, why a call or an input does not pass.
		Refusal string
		// Permit is set for a call whose slot may be claimed.
		Permit *Permit
		// Open holds the slots of the open calls on whose account the call is refused.
		Open []wire.Slot
		// Waits is the ID of a call that waits. Question is set if it has just begun to, and the person at the client may be asked.
		Waits, Question string
	}
)

// Permit is a call that has been judged and may run.
type Permit struct {
	Slot  wire.Slot
	Facts calls.Facts
	Level int
	// Payload is the slot's, Call is the message in it, and Line is what the server gets.
	Payload, Line []byte
	Call          policy.Call
	// Findings are the rules that fired on the call, and that an approval or shadow has let pass.
	Findings []policy.Finding
	ID       string
}

// Action is something that a session's driver must do.
type Action interface{ action() }

// The actions that are no tasks.
type (
	// ToClient writes a line to the client, after all earlier ones.
	ToClient struct{ Line []byte }
	// ToServer writes a line to the server, after all earlier ones.
	ToServer struct{ Line []byte }
	// Warn tells the operator.
	Warn struct{ Text string }
	// CloseServer ends the server, after all earlier lines.
	CloseServer struct{}
)

// Task is an action that needs the store or the file system. A session has one under way at a time.
type Task interface {
	Action
	task()
}

// Caller is what a session knows of a call beside its message.
type Caller struct {
	// Client is the client's name, and Tool the server's definition of the tool.
	Client string
	Tool   policy.Tool
}

// The tasks.
type (
	// Judge decides a new call.
	Judge struct {
		Caller
		Call policy.Call
		Line []byte
		// Waited is set for a call that returns from a dialog. It may run on the approval of that ID, and in no other way.
		Waited string
	}
	// Claim commits a call's intent, and takes the last look (C11).
	Claim struct{ *Permit }
	// JudgeInput decides what the client adds to a call that is under way. Line is the call with that input.
	JudgeInput struct {
		Caller
		Permit *Permit
		Line   []byte
	}
	// Settle records how a call ended.
	Settle struct {
		Slot   wire.Slot
		Ending wire.Ending
	}
	// Reopen keeps a call from running again, although it has its result (C13).
	Reopen struct {
		ID    string
		Facts calls.Facts
	}
	// Verdict records what the person at the client has said of a call that waits.
	Verdict struct {
		ID      string
		Verdict wire.Verdict
	}
	// NoteRoots takes in the client's roots.
	NoteRoots struct{ URIs []string }
	// NoteTools takes in a whole listing of the server's tools.
	NoteTools struct{ Tools []policy.Tool }
	// Refresh only asks for the policy in force.
	Refresh struct{}
)

func (ClientLine) event()     {}
func (ServerLine) event()     {}
func (ClientOverflow) event() {}
func (ServerOverflow) event() {}
func (Written) event()        {}
func (Tick) event()           {}
func (ClientClosed) event()   {}
func (ServerEnded) event()    {}
func (Stop) event()           {}
func (Ruling) event()         {}

func (ToClient) action()    {}
func (ToServer) action()    {}
func (Warn) action()        {}
func (CloseServer) action() {}
func (Judge) action()       {}
func (Claim) action()       {}
func (JudgeInput) action()  {}
func (Settle) action()      {}
func (Reopen) action()      {}
func (Verdict) action()     {}
func (NoteRoots) action()   {}
func (NoteTools) action()   {}
func (Refresh) action()     {}

func (Judge) task()      {}
func (Claim) task()      {}
func (JudgeInput) task() {}
func (Settle) task()     {}
func (Reopen) task()     {}
func (Verdict) task()    {}
func (NoteRoots) task()  {}
func (NoteTools) task()  {}
func (Refresh) task()    {}
