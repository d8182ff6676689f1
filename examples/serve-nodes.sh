#!/bin/sh
# Serves a store from two nodes on PostgreSQL, for `tacverify conform --nodes 2`. Every case uses the same audience,
# so each gets a new schema in the database that TAC_DATABASE names. The schemas are left there.
set -e
if [ ! -e "$TAC_DIR/database.json" ]; then
	schema=conform_$(date +%s)_$$
	psql --quiet "$TAC_DATABASE" --command "CREATE SCHEMA $schema"
	case $TAC_DATABASE in *\?*) url="$TAC_DATABASE&" ;; *) url="$TAC_DATABASE?" ;; esac
	tacctl init --store "$TAC_DIR" --root "$TAC_ROOT" --audience "$TAC_AUDIENCE" --database "${url}search_path=$schema"
	cp -R "$TAC_DIR" "$TAC_DIR.second"
fi
# The node in TAC_DIR must announce itself first, so the other starts only after its line.
tacctl serve --store "$TAC_DIR" --listen 127.0.0.1:0 | {
	read -r announcement
	echo "$announcement"
	exec tacctl serve --store "$TAC_DIR.second" --listen 127.0.0.1:0
}
