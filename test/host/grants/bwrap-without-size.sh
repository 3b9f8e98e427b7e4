#!/bin/bash
# Stands in for a bubblewrap older than 0.7, in front of the real one. Its options come on descriptor 3.
mapfile -d '' options <&3
for option in "${options[@]}"; do
  if [ "$option" = --size ]; then
    echo 'bwrap: Unknown option --size' >&2
    exit 1
  fi
done
exec REAL_BWRAP "${options[@]}" "${@:3}" 3<&-
