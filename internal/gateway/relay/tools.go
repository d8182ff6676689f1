package relay

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/jsonobject"
)

// Listing gathers the pages of a server's tools.
type Listing struct {
	Tools []policy.Tool
	// Meta goes with each request.
	Meta json.RawMessage

	followed map[string]bool
	cursor   *string // An empty cursor is a cursor like any other.
	// life is the shortest time to live of its pages, in milliseconds, or nil if none has one.
	life *float64
	// began is when the first page came, and changes how many changes the server had announced by then.
	began   time.Time
	changes int
}

// Params returns those of the request for the next page.
func (l *Listing) Params() []byte {
	params := jsonobject.Members{"_meta": l.Meta}
	if l.cursor != nil {
		params.SetText("cursor", *l.cursor)
	}
	return params.Encode()
}

// Add takes in a page, which is nil for an error, and reports whether another is to be asked for.
func (l *Listing) Add(result json.RawMessage) (more bool) {
	const mostPages = 1000
	page := rpc.Decode[jsonobject.Members](result)
	l.Tools, l.cursor = append(l.Tools, rpc.Decode[[]policy.Tool](page["tools"])...), rpc.Decode[*string](page["nextCursor"])
	if life := rpc.Decode[*float64](page["ttlMs"]); life != nil && (l.life == nil || *life < *l.life) {
		l.life = life
	}
	if l.cursor == nil || l.followed[*l.cursor] || len(l.followed) == mostPages {
		return false
	}
	if l.followed == nil {
		l.followed = map[string]bool{}
	}
	l.followed[*l.cursor] = true
	return true
}

// catalogue is what the server has said of its tools.
type catalogue struct {
	tools map[string]policy.Tool
	// changes counts the server's announcements of changes.
	changes int
	// latest is the last whole listing, and clients the one that the client is in the middle of. Either may be nil.
	latest, clients *Listing
	noted           []byte // the listing that the last NoteTools had
}

// current reports whether the latest listing still holds. From 2026-07-28 on, a server announces a change only to a client
// that listens, so a listing holds only for its time to live.
func (s *Session) current() bool {
	switch l := s.catalogue.latest; {
	case l == nil || l.changes != s.catalogue.changes:
		return false
	case l.life == nil:
		return !s.client.stateless
	default:
		return float64(s.now.Sub(l.began).Milliseconds()) < *l.life
	}
}

func (s *Session) newListing() *Listing {
	return &Listing{began: s.now, changes: s.catalogue.changes}
}

// adopt makes a whole listing the catalogue.
func (s *Session) adopt(l *Listing) {
	s.catalogue.latest, s.catalogue.tools = l, nil
	s.catalogue.note(l.Tools)
	if text := rpc.Encode(l.Tools); !bytes.Equal(text, s.catalogue.noted) {
		s.catalogue.noted = text
		s.next(func() { s.start(NoteTools{l.Tools}, ignore) })
	}
}

func (c *catalogue) note(tools []policy.Tool) {
	if c.tools == nil {
		c.tools = map[string]policy.Tool{}
	}
	for _, tool := range tools {
		c.tools[tool.Name] = tool
	}
}

// notePage takes in a page that the client has asked for, and returns its tools.
func (s *Session) notePage(q *request, result json.RawMessage) []policy.Tool {
	tools := rpc.Decode[[]policy.Tool](rpc.Decode[jsonobject.Members](result)["tools"])
	if s.catalogue.note(tools); rpc.Decode[jsonobject.Members](q.params)["cursor"] == nil {
		s.catalogue.clients = s.newListing()
	}
	if l := s.catalogue.clients; l != nil && !l.Add(result) {
		s.catalogue.clients = nil
		s.adopt(l)
	}
	return tools
}

// offered notes a page, and returns its line without the tools that a supervised gateway hides.
func (s *Session) offered(q *request, result json.RawMessage, line []byte) []byte {
	tools, page, shown := s.notePage(q, result), rpc.Decode[jsonobject.Members](result), []json.RawMessage{}
	if !s.Policy.Supervised() || page == nil {
		return line
	}
	for _, tool := range tools {
		if finding := s.Policy.Unaccepted(s.Server, policy.ToolCall, tool.Name, tool); finding == nil {
			shown = append(shown, rpc.Encode(tool))
		} else if s.Policy.Tools[tool.Name] != nil {
			s.warn("the tool %q is hidden: %s", tool.Name, finding.Detail)
		}
	}
	page["tools"] = rpc.Encode(shown)
	return rpc.Result(q.id, page.Encode())
}

// lookup is the gateway's own listing of the tools, for which a call waits.
type lookup struct {
	*Listing
	call frame
	then func()
	key  string // of the id of the request that is under way
	// deadline counts from the first tick, since reading a large call can take seconds.
	deadline time.Time
}

// withTools goes on once the gateway knows the definition that a call is to be judged by.
func (s *Session) withTools(f frame, call policy.Call, then func()) {
	if f.method != policy.ToolCall || !s.Policy.Supervised() || s.current() {
		then()
		return
	}
	meta := rpc.Decode[jsonobject.Members](call.Params["_meta"])
	delete(meta, "progressToken")
	s.lookup = &lookup{Listing: s.newListing(), call: f, then: then}
	if len(meta) > 0 {
		s.lookup.Meta = meta.Encode()
	}
	if s.stopping {
		s.failLookup()
	} else {
		s.askForPage()
	}
}

func (s *Session) askForPage() {
	id := s.ownID()
	s.lookup.key = rpc.Key(id)
	s.toServer(rpc.Request(id, listTools, s.lookup.Params()))
}

func isOwn(key string) bool { return strings.HasPrefix(key, `"tac-`) }

func (s *Session) lookUpNext(result json.RawMessage) {
	l := s.lookup
	if result == nil {
		s.failLookup()
		return
	}
	if l.Add(result) {
		s.askForPage()
		return
	}
	s.lookup = nil
	s.next(l.then)
	s.adopt(l.Listing)
}

func (s *Session) failLookup() {
	s.toClient(s.lookup.call.failure(notRun + "the server has not listed its tools, so nobody knows what this one does"))
	s.lookup = nil
}
