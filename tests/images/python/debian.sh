# shellcheck shell=bash
# Makes Debian's Python, in the root file system $1, behave like the official image's.
root=$1

rm "$root"/usr/lib/python3.*/EXTERNALLY-MANAGED
