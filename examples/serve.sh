#!/bin/sh
# Serves a store in the way that `tacverify conform` asks for, with the tacctl on PATH.
set -e
[ -e "$TAC_DIR/store.db" ] || tacctl init --store "$TAC_DIR" --root "$TAC_ROOT" --audience "$TAC_AUDIENCE"
exec tacctl serve --store "$TAC_DIR" --listen 127.0.0.1:0
