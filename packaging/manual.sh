#!/bin/sh
# Prints the manual page, with the commands and options that `brisk --help` lists. Usage: packaging/manual.sh BRISK
set -eu
template=$(dirname "$0")/brisk.1.in
unset BRISK_OPTIONS
help=$("$1" --help | sed 's/-/\\-/g')

# Usage: entries START
entries() { printf '%s\n' "$help" | sed -n "s/^  \\($1.*[^ ]\\)   *\\(.*\\)/.TP\\n.B \\1\\n\\2/p"; }

sed "s/@VERSION@/$("$1" --version)/; /@COMMANDS@/,\$d" "$template"
entries 'brisk [a-z]'
sed '1,/@COMMANDS@/d; /@OPTIONS@/,$d' "$template"
entries '\\-\\-'
sed '1,/@OPTIONS@/d' "$template"
