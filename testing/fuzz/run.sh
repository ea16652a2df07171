#!/bin/sh
# Runs one fuzz target: run.sh PROGRAMS WORK SECONDS TARGET
set -eu
here=$(dirname "$0") programs=$1 work=$2 seconds=$3 target=$4
log=$work/$target.log
mkdir -p "$work/corpus/$target" "$work/findings"

export ASAN_OPTIONS=detect_odr_violation=0
# It cannot start a symbolizer, or any other program. `addr2line -e` reads the offsets in its reports.
[ "$target" != c_api ] || ASAN_OPTIONS=$ASAN_OPTIONS:symbolize=0

if "$programs/$target" -max_total_time="$seconds" -timeout=20 -max_len=4096 -print_funcs=0 \
    -dict="$here/words.dict" -artifact_prefix="$work/findings/$target-" \
    "$work/corpus/$target" "$here/seeds/$target" >"$log" 2>&1; then
    echo "$target: $(tail -n 1 "$log")"
else
    grep -v '^#[0-9]' "$log" | tail -n 60
    echo "$target: FAILED. See $log"
    exit 1
fi
