#!/usr/bin/env bash
# The real sheaf with the fault that $FAULT names, in the commands whose arguments contain $FAULT_IF.
set -euo pipefail

[[ -n ${FAULT-} && " $* " == *"${FAULT_IF-}"* ]] || exec sheaf "$@"

output='' record='' previous=''
for argument in "$@"; do
  case $previous in
    -o) output=$argument ;;
    --json) record=$argument ;;
  esac
  previous=$argument
done

case $FAULT in
  fail)
    echo "sheaf: an injected failure" >&2
    exit 1
    ;;
  hang)
    echo half-written >"$output.partial"
    exec sleep 100
    ;;
  corrupt)
    sheaf "$@"
    # Longer than any padding, which no checksum covers.
    printf "damage%.0s" {1..2000} | dd of="$output" bs=1 seek=$(($(stat -c %s "$output") / 2)) conv=notrunc status=none
    ;;
  edit)
    sheaf "$@"
    [[ -z $record ]] || sed -i -E "$FAULT_EDIT" "$record"
    ;;
esac
