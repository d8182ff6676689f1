package pglog_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
)

// Each case finds the logs of those before it in the same tables.
func TestALogKeepsTheContractAmongOthers(t *testing.T) {
	_, url := storetest.WithServer(t)
	for _, name := range []string{"repetition", "lookalikes", "unsettled", "tallies", "series-length", "provisioning", "history", "records", "repeats", "genesis"} {
		storetest.RequireContract(t, name, func(identity storage.Identity) (func() (storage.Log, error), error) {
			return func() (storage.Log, error) { return pglog.Open(url, identity) }, pglog.Create(url, identity, nil)
		})
		require.NoError(t, postgres.Execute(t.Context(), url, "UPDATE tac_stores SET audience = 'suite' || id"))
	}
}

func TestAResultSettlesNoSlotOfAnotherLog(t *testing.T) {
	s, url := storetest.WithServer(t)
	var logs []storage.Log
	for _, audience := range []string{"a", "A", "a "} {
		identity := storage.Identity{Audience: audience, Root: s.Root.Public()}
		require.NoError(t, pglog.Create(url, identity, func(tx storage.Tx) error {
			return tx.Append(slotEntry(1, wire.KindRequest), slotEntry(2, wire.KindIntent))
		}))
		logs = append(logs, openLog(t, s, url, identity))
	}
	require.NoError(t, logs[1].Update(func(tx storage.Tx) error { return tx.Append(slotEntry(3, wire.KindResult)) }))
	for i, open := range []int{1, 0, 1} {
		require.Len(t, storetest.Must(logs[i].Unsettled(t.Context())), open)
	}
}

func slotEntry(sequence int64, kind wire.Kind) storage.Entry {
	return storage.Entry{Sequence: sequence, Kind: kind, Episode: "e", Stream: 1, Body: []byte(marked)}
}

func TestEachLogIsWithheldAndReleasedByItself(t *testing.T) {
	r := newRestarting(t)
	other := storage.Identity{Audience: "other", Root: r.Root.Public()}
	require.NoError(t, pglog.Create(r.url, other, nil))
	theirs := openLog(t, r.Site, r.url, other).(storage.Withholder)
	require.NoError(t, pglog.Amend(access.Key{}, r.url, r.Identity(), "a reason\n", func(storage.Tx) error { return nil }))
	require.NoError(t, errors.Join(theirs.Withheld(t.Context()), theirs.Release(t.Context())))
	ours := r.node().(storage.Withholder)
	storetest.RequireError(t, ours.Withheld(t.Context()), storage.ErrWithheld, "a reason")
	require.NoError(t, ours.Release(t.Context()))

	for _, mishap := range []func(){
		func() { r.crash(time.Hour) },
		func() { r.become(2, "") },
		func() { r.become(3, "*") },
		func() { r.become(0x1a, "*") },
	} {
		mishap()
		require.NoError(t, theirs.Release(t.Context()))
		require.ErrorIs(t, ours.Withheld(t.Context()), pglog.ErrFailover)
		require.NoError(t, errors.Join(ours.Release(t.Context()), ours.Withheld(t.Context())))
	}
}

func TestTimelinesAreHexadecimal(t *testing.T) {
	r := newRestarting(t)
	log := r.node()
	for _, timeline := range []int{9, 15, 255} {
		r.become(timeline, "*")
		require.NoError(t, log.(storage.Withholder).Release(t.Context()))
		r.become(timeline+1, "*")
		r.requireDoubt(log, "")
		r.become(timeline+0x101, "*")
		require.ErrorIs(t, add(log, nothing), pglog.ErrFailover)
	}
}

func TestANodeVouchesByItsLatestSightingAndForEachCrash(t *testing.T) {
	r := newRestarting(t)
	log := r.node()
	for range 3 {
		r.crash(time.Minute)
		r.requireDoubt(log, "")
	}
	last := storetest.Must(log.Head(t.Context())).Sequence
	r.crash(time.Second)
	r.execute(fmt.Sprint("DELETE FROM tac_log WHERE sequence = ", last))
	r.requireDoubt(log, "no running node")
}

func TestJustTheSettingsThatCanLoseACommitAreRefused(t *testing.T) {
	r := newRestarting(t)
	for _, standbys := range []string{"", "*"} {
		r.become(1, standbys)
		for _, setting := range []string{"on", "remote_write", "remote_apply", "local", "off"} {
			log, err := pglog.Open(postgres.With(r.url, "synchronous_commit", setting), r.Identity())
			if setting == "off" || setting == "local" && standbys != "" {
				require.ErrorContains(t, err, "synchronous_commit = "+setting)
			} else {
				require.NoError(t, err)
				require.NoError(t, log.Close())
			}
		}
	}
	r.execute(`CREATE OR REPLACE FUNCTION current_setting(text) RETURNS text LANGUAGE sql AS $$
		SELECT CASE $1 WHEN 'fsync' THEN 'off' ELSE pg_catalog.current_setting($1) END $$`)
	require.ErrorContains(t, storetest.Err(pglog.Open(r.url, r.Identity())), "fsync = off")
}

func TestRecordsAndUnsettledSlotsComeWholeOverSeveralPages(t *testing.T) {
	s, url := storetest.WithServer(t)
	var entries []storage.Entry
	var requests, records []wire.Record
	for slot := range int64(5) {
		request, intent := slotEntry(2*slot+1, wire.KindRequest), slotEntry(2*slot+2, wire.KindIntent)
		request.Index, intent.Index, request.Payload = 4-slot, 4-slot, bytes.Repeat([]byte{byte(slot)}, 600<<10)
		entries, requests = append(entries, request, intent), append(requests, request.Record())
	}
	require.NoError(t, pglog.Create(url, s.Identity(), func(tx storage.Tx) error { return tx.Append(entries...) }))
	log := openLog(t, s, url, s.Identity())
	require.True(t, slices.EqualFunc(requests, storetest.Must(log.Unsettled(t.Context())), func(a, b wire.Record) bool {
		return a.Sequence == b.Sequence && bytes.Equal(a.Payload, b.Payload)
	}))
	require.NoError(t, log.Records(t.Context(), 0, 99, func(r wire.Record) error {
		records = append(records, r)
		require.EqualValues(t, len(records), r.Sequence)
		return nil
	}))
	require.Len(t, records, len(entries))
}
