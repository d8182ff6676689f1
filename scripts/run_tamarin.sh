#!/bin/sh
# Proves one theory, lemma or mutant, or everything: a front for `tacverify prove`, built from this
# checkout. It takes the same arguments (see --help) and ends with the same exit status.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
go build -C "$root" -o bin/tacverify ./cmd/tacverify || exit 2

# Run inside the checkout, where --record writes, with the caller's own files still in reach.
for argument; do
	shift
	case $argument in
	/* | -*) ;;
	*.spthy | *.patch) argument=$PWD/$argument ;;
	esac
	set -- "$@" "$argument"
done
cd "$root"
exec bin/tacverify prove "$@"
