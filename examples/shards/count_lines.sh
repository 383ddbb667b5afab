#!/bin/sh
# Counts the lines of the file that the shard's parameter names.
#
#     windrow shard --params 0=README.md,1=LICENSE -- sh examples/shards/count_lines.sh
set -eu
id=$1 file=$2

echo "reporter:status:reading $file" >&2
lines=$(awk 'END { print NR }' <"$file")
echo "shard $id: $file has $lines lines"
echo "reporter:counter:Input,files,1" >&2
echo "reporter:counter:Input,lines,$lines" >&2
