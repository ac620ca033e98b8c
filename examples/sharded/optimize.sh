#!/bin/sh
# Optimizes the modules in a folder in shards, with GNU parallel. Further arguments go to parallel.
#
#     optimize.sh shaders out                                   # on this machine
#     optimize.sh shaders out --sshlogin a,b --workdir "$PWD"   # on machines that share these folders and have spvopt
#
# The bytes are the same however the files are dealt out, and a shard that fails can simply be run again.
set -eu
input=$1 output=$2
shift 2
find "$input" -maxdepth 1 -name '*.spv' -print0 |
  parallel --null --quote -X --max-args 500 "$@" "${SPVOPT:-spvopt}" -O -j 1 {} -o "$output/"
