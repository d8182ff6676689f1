package seam

// Version1 is SQL that turns a store's database into one of the first release, but for its genesis record.
const Version1 = `DROP TABLE unsettled; DROP TABLE packed; ALTER TABLE log DROP COLUMN time; ALTER TABLE identity DROP COLUMN pruned;
	PRAGMA user_version = 1; PRAGMA journal_mode = DELETE`
