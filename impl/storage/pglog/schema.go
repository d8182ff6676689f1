package pglog

import "errors"

// version is that of the schema, and is kept with each log.
const version = 1

// schema makes the tables unless they are there. Names are bytes, since a caller may ask for any. A row's writer
// is a number that its transaction drew, by which that can tell later whether its commit took place.
const schema = `DO $$ BEGIN
PERFORM pg_advisory_xact_lock(x'54414331'::bigint);
IF to_regclass('tac_stores') IS NOT NULL THEN RETURN; END IF;
CREATE TABLE tac_stores (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, audience text NOT NULL UNIQUE, version integer NOT NULL
);
CREATE TABLE tac_log (
	sequence bigint, stream bigint NOT NULL, key bigint NOT NULL, time bigint NOT NULL, writer bigint NOT NULL,
	store integer, kind text NOT NULL, chain bytea NOT NULL, note bytea, body bytea NOT NULL, signature bytea, payload bytea,
	PRIMARY KEY (store, sequence), UNIQUE (store, stream, kind, key)
) WITH (toast_tuple_target = 8160);
CREATE TABLE tac_episodes (store integer, name bytea, stream bigint NOT NULL, PRIMARY KEY (store, name), UNIQUE (store, stream));
CREATE TABLE tac_unsettled (store integer, stream bigint, key bigint, PRIMARY KEY (store, stream, key));
END $$`

// upgrade adds what a [standing] needs to the tables of an earlier release, which ignores them.
const upgrade = `DO $$ BEGIN
IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = 'tac_stores'::regclass AND attname = 'promoted') AND to_regclass('tac_running') IS NOT NULL
	THEN RETURN; END IF;
ALTER TABLE tac_stores ADD IF NOT EXISTS origin text NOT NULL DEFAULT '', ADD IF NOT EXISTS timeline bigint NOT NULL DEFAULT 0,
	ADD IF NOT EXISTS started bigint NOT NULL DEFAULT 0, ADD IF NOT EXISTS synchronous boolean NOT NULL DEFAULT false,
	ADD IF NOT EXISTS withheld text NOT NULL DEFAULT '', ADD IF NOT EXISTS promoted bigint NOT NULL DEFAULT 0;
CREATE UNLOGGED TABLE IF NOT EXISTS tac_running (audience text PRIMARY KEY);
END $$`

const (
	// storeID is the number of the log whose audience is a statement's first argument.
	storeID     = "(SELECT id FROM tac_stores WHERE audience = $1)"
	insertStore = "INSERT INTO tac_stores (audience, version) VALUES ($1, $2)"
	// selectUnsafe gives the settings with which a commit is answered before it is stored where it should be.
	selectUnsafe = `SELECT concat_ws(' and ', CASE current_setting('fsync') WHEN 'off' THEN 'fsync = off' END,
		CASE current_setting('synchronous_commit') WHEN 'off' THEN 'synchronous_commit = off'
			WHEN 'local' THEN CASE WHEN current_setting('synchronous_standby_names') <> '' THEN 'synchronous_commit = local' END END)`
)

var errUnsafe = errors.New("the server could lose a commit that it has answered")
