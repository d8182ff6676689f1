package stores

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/machinetest"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/internal/seam"
	"github.com/tac/tac/target"
)

// site is a case's folder, with a store of one role and a handle on it.
type site struct {
	*target.World
	*handle
	ctx       context.Context
	root, dir string
	options   consumer.Options // of the handles that are opened from now on
	log       storage.Log      // nil unless the store is in memory
	url       string           // empty unless it is on PostgreSQL
	file      storage.Archive
	disk      seam.Disk
	report    archive.Repaired // of the last restore
	closers   []func() error
}

// handle is an open store and its dispatcher, behind a seam.
type handle struct {
	*consumer.Store
	dispatcher *dispatch.Dispatcher
	calls      []string
	traps      map[string]func() error // by a call's name and its count, as in "Lock 2"
}

func consumerKey() *wire.PrivateKey { return target.NamedKey(wire.Ed25519, "consumer") }

// script makes a case whose site has no store yet.
func script(name string, run func(*site)) check.Case {
	return check.Case{Name: name, Run: func(ctx context.Context, dir string) error {
		s := &site{World: target.NamedWorld(wire.Ed25519, "a"), ctx: ctx, root: dir, dir: filepath.Join(dir, "store")}
		return errors.Join(play(func() { run(s) }), s.stop())
	}}
}

// inMemory makes a case of a store in memory that has its grants.
func inMemory(name string, run func(*site)) check.Case {
	return script(name, func(s *site) {
		s.log, s.file = storage.NewMemoryLog(s.identity()), new(storage.MemoryArchive)
		s.dir, s.options.Key = s.root, consumerKey()
		s.start()
		run(s)
	})
}

// onDisk is inMemory for a store in its folder.
func onDisk(name string, run func(*site)) check.Case {
	return script(name, func(s *site) {
		s.create()
		run(s)
	})
}

func (s *site) create() {
	must(get(consumer.CreateOn(s.url, s.dir, s.Root.Public(), s.Audience)).Close())
	key := s.path("consumer")
	must(errors.Join(os.Remove(key+".key"), os.Remove(key+".pub"), consumerKey().WriteFiles(key)))
	s.file = storage.ArchiveFile(s.path("archive.jsonl"))
	s.start()
}

func (s *site) identity() storage.Identity {
	return storage.Identity{Audience: s.Audience, Root: s.Root.Public()}
}

func (s *site) pins() archive.Pins {
	return archive.Pins{Root: s.Root.Public(), Consumer: consumerKey().Public()}
}

// path names a file in the store's folder, and beside one next to that folder.
func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) beside(name string) string { return filepath.Join(s.root, name) }

func (s *site) start() {
	s.options.SegmentBytes = 1
	s.handle = s.another()
	s.install(s.Grants(1))
}

// another opens one more handle.
func (s *site) another() *handle {
	h, options := &handle{traps: map[string]func() error{}}, s.options
	if options.Log = s.log; s.url != "" {
		options.Log = get(pglog.Open(s.url, s.identity()))
	} else if s.log == nil {
		options.Log = get(sqlitelog.Open(s.path("store.db")))
	}
	options.Log, options.Archive = seam.Log{Log: options.Log, Hook: h.hook}, seam.Archive{Archive: s.file, Hook: h.hook, Disk: &s.disk}
	h.Store = get(consumer.OpenWith(s.dir, options))
	h.dispatcher = dispatch.New(h.Store)
	s.later(func() error {
		h.calls, h.traps = nil, map[string]func() error{"Lock 1": func() error { return errFault }}
		_ = h.dispatcher.Close() // What a case has not published stays unpublished.
		return h.Close()
	})
	return h
}

// later has the site close something when it stops.
func (s *site) later(closer func() error) { s.closers = append(s.closers, closer) }

func (s *site) stop() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}

func (s *site) restart() {
	must(s.stop())
	s.handle = s.another()
}

func (h *handle) hook(call string) error {
	h.calls = append(h.calls, call)
	count := len(slices.DeleteFunc(slices.Clone(h.calls), func(other string) bool { return other != call }))
	if trap := h.traps[fmt.Sprint(call, " ", count)]; trap != nil {
		return trap()
	}
	return nil
}

// at lets something happen just before a call. It starts the count of calls again.
func (h *handle) at(call string, happen func()) {
	h.calls, h.traps[call] = nil, func() error {
		delete(h.traps, call)
		return play(happen)
	}
}

// failAt makes a call fail.
func (h *handle) failAt(call string) { h.at(call, func() { must(errFault) }) }

// making demands that work makes just these calls, apart from those of the log.
func (h *handle) making(calls string, work func()) {
	h.calls = nil
	work()
	made := slices.DeleteFunc(h.calls, func(call string) bool { return strings.Contains("Head Records View Unlock", call) && call != "Lock" })
	equal("the list of calls", strings.Join(made, " "), calls)
}

func (s *site) install(body wire.Signable) {
	must(target.Submit(s.ctx, s, target.Sign(s.Root, body), nil))
}

// episode installs the plan of an episode and delivers all of it, which makes 1 + 3 × visits records.
func (s *site) episode(name string, visits int) []target.Position {
	positions := s.Compliant(name, visits, 0)
	must(s.Run(s.ctx, s, positions))
	return positions
}

func (s *site) revoke() {
	grants := s.Grants(2)
	grants.Agents[0].Enabled = false
	s.install(grants)
}

func (s *site) publish() { must(s.dispatcher.Publish(s.ctx)) }

func (s *site) seal() { must(s.dispatcher.Seal(s.ctx)) }

func (s *site) claim(p target.Position) error {
	return errorOf(s.dispatcher.Claim(s.ctx, p.Command(), "executor"))
}

// intend commits an intent, which no archive or effect follows.
func (s *site) intend(p target.Position) error {
	_, _, err := s.Core(access.Key{}).Intend(s.ctx, machinetest.Order{Slot: p.Slot, Operation: "add", Resource: "a", Digest: wire.Sum(p.Payload), Sink: "sink"})
	return err
}

func (s *site) run(p target.Position) error {
	return errorOf(s.dispatcher.Dispatch(s.ctx, p.Command(), target.Idle("sink")))
}

func (s *site) records() (all []wire.Record) {
	must(s.Records(s.ctx, 0, func(r wire.Record) error {
		all = append(all, r)
		return nil
	}))
	return all
}

// text returns the archive's file, and rewrite changes it behind the store's back.
func (s *site) text() string { return string(get(seam.Read(s.file))) }

func (s *site) rewrite(text string) { must(seam.Write(s.file, []byte(text))) }

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// swap replaces the first old, which must be there.
func swap(text, old, with string) string {
	demand(strings.Contains(text, old), "there is no %q in %.900q", old, text)
	return strings.Replace(text, old, with, 1)
}

func read(path string) string { return string(get(os.ReadFile(path))) }

func write(path, text string) { must(os.WriteFile(path, []byte(text), 0o600)) }

// names lists a folder.
func names(dir string) string {
	var all []string
	for _, entry := range get(os.ReadDir(dir)) {
		all = append(all, entry.Name())
	}
	return strings.Join(all, " ")
}

// execute runs SQL on a database, behind the back of whoever has it open.
func execute(path, statements string) {
	db := get(sqlitedb.Open(path, nil))
	must(errors.Join(errorOf(db.Exec(statements)), db.Close()))
}

// tamper runs SQL on the store's database, and opens the store again.
func (s *site) tamper(statements string) {
	execute(s.path("store.db"), statements)
	s.restart()
}

// sound demands that the store passes its check, and ends with that record.
func (s *site) sound(last int64) {
	equal("the last record checked", get(archive.Check(s.ctx, s.Store)), last)
}
