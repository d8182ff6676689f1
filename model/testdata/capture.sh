#!/bin/sh
# Captures what the tamarin-prover on PATH really prints for the toy theory, for the tests to replay.
set -eu
cd "$(dirname -- "$0")"
captured=$PWD/captured
theory=$PWD/toy/model/tamarin/toy.spthy
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# capture NAME SED-SCRIPT ARGUMENT...
capture() {
	name=$captured/$1
	sed "$2" "$theory" >toy.spthy
	shift 2
	status=0
	LC_ALL=C.UTF-8 tamarin-prover --output-json="$name.json" toy.spthy "$@" >"$name.stdout" 2>"$name.stderr" || status=$?
	echo $status >"$name.status"
}

unchecked='s/Eq(verify.*/Eq(key, key)/; s/\[reuse\]//'
unbound='s/Out(sign(digest, ~sk))/Out(unbound)/'
capture verified '' --prove --quit-on-warning
capture falsified "$unchecked" --prove --quit-on-warning
capture incomplete '' --prove=helper_hashed --quit-on-warning
capture warning "$unbound" --prove --quit-on-warning
capture warning-exit-0 "$unbound" --prove=helper_hashed
capture syntax 's/^rule Sign:/rule Sign/' --prove --quit-on-warning
capture heap '' --prove +RTS -N1 -M5m -RTS
tamarin-prover --version >"$captured/version.stdout" 2>"$captured/version.stderr"
