package storetest

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/machinetest"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/target"
)

// Install submits a body under the root's key, which the store must take.
func (s *Site) Install(body wire.Signable) {
	s.t.Helper()
	require.NoError(s.t, target.Submit(s.t.Context(), s, target.Sign(s.Root, body), nil))
}

// Episode installs the plan of an episode and delivers all of it: a request, a receipt and an application for each visit.
func (s *Site) Episode(name string, visits int) []target.Position {
	s.t.Helper()
	positions := s.Compliant(name, visits, 0)
	require.NoError(s.t, s.Run(s.t.Context(), s, positions))
	return positions
}

// Violation delivers an episode of one slot, which its observer finds not compliant.
func (s *Site) Violation(episode string) {
	s.t.Helper()
	positions := s.Compliant(episode, 1, 0)
	positions[0].Observation.Compliant = false
	require.NoError(s.t, s.Run(s.t.Context(), s, positions))
}

// AddHistory gives a new store every kind of record, and publishes them. Tests aim their damage by these numbers:
//
//	0 genesis, 1 grants, 2 plan, 3 request, 4 receipt, 5 application, 6 intent, 7 result,
//	8 series, 9 binding, 10 takeover, 11 request, 12 receipt, 13 application, 14 intent, 15 closure
func (s *Site) AddHistory() {
	s.t.Helper()
	require.NoError(s.t, s.Dispatch(s.Episode("e", 1)[0]))
	series, p := s.Series("s", 2), s.Compliant("s#0", 1, 0)[0]
	series.Shadow = new(true)
	s.Install(series)
	require.NoError(s.t, target.Submit(s.t.Context(), s, target.Sign(s.Ingress, s.Binding("s", 0, p)), nil))
	require.NoError(s.t, s.Deliver(s.t.Context(), s, p))
	require.NoError(s.t, s.Claim(p))
	require.NoError(s.t, s.CloseEpisode(s.t.Context(), "s#0"))
	s.Publish()
}

// AddLargePlans installs plans that take more bytes than a reconstruction buffers.
func (s *Site) AddLargePlans() {
	s.t.Helper()
	for i := range 11 {
		s.Install(s.Plan(s.Compliant(fmt.Sprint("large ", i), 64, 0)))
	}
}

// Revoke disables the agent.
func (s *Site) Revoke() {
	s.t.Helper()
	grants := s.Grants(2)
	grants.Agents[0].Enabled = false
	s.Install(grants)
}

// Publish brings the archive up to date.
func (s *Site) Publish() {
	s.t.Helper()
	require.NoError(s.t, s.Dispatcher.Publish(s.t.Context()))
}

// Seal seals the archive if that is due, which it is unless the test has raised Options.SegmentBytes.
func (s *Site) Seal() {
	s.t.Helper()
	require.NoError(s.t, s.Dispatcher.Seal(s.t.Context()))
}

// SealInTwoLines seals an episode of one position, with grants that make the snapshot need two lines.
func (s *Site) SealInTwoLines() target.Position {
	s.t.Helper()
	grants := s.Grants(2)
	for i := range 280 {
		grants.Agents[0].Resources = append(grants.Agents[0].Resources, fmt.Sprintf("%0250d", i))
	}
	s.Install(grants)
	p := s.Episode("e", 1)[0]
	s.Seal()
	return p
}

// Claim claims a position for the executor "executor".
func (s *Site) Claim(p target.Position) error {
	return Err(s.Dispatcher.Claim(s.t.Context(), p.Command(), "executor"))
}

// Dispatch dispatches a position to the sink "sink", which does nothing.
func (s *Site) Dispatch(p target.Position) error {
	return Err(s.Dispatcher.Dispatch(s.t.Context(), p.Command(), target.Idle("sink")))
}

// Intend commits an intent, which no archive or effect follows.
func (s *Site) Intend(p target.Position) error {
	order := machinetest.Order{Slot: p.Slot, Operation: "add", Resource: "a", Digest: wire.Sum(p.Payload), Sink: "sink"}
	_, _, err := s.Core(access.Key{}).Intend(s.t.Context(), order)
	return err
}

// AllRecords returns the log.
func (s *Site) AllRecords() (all []wire.Record) {
	s.t.Helper()
	require.NoError(s.t, s.Records(s.t.Context(), 0, func(r wire.Record) error {
		all = append(all, r)
		return nil
	}))
	return all
}

// Last returns the number of the log's last record.
func (s *Site) Last() int64 {
	s.t.Helper()
	head, err := s.Log().Head(s.t.Context())
	require.NoError(s.t, err)
	return head.Sequence
}

// StatusOf returns the status of an episode.
func (s *Site) StatusOf(episode string) consumer.Status {
	s.t.Helper()
	status, err := s.Status(s.t.Context(), episode)
	require.NoError(s.t, err)
	return status
}

// NewCheckpoint returns a checkpoint of the log's end.
func (s *Site) NewCheckpoint() []byte {
	s.t.Helper()
	checkpoint, err := s.Checkpoint(s.t.Context())
	require.NoError(s.t, err)
	return checkpoint
}
