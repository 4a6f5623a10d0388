# shellcheck shell=bash
# Takes from the root file system $1 what no test needs: the cluster that Debian makes, and the compiler for queries.
root=$1

rm -rf "$root"/var/lib/postgresql/15 "$root"/usr/lib/postgresql/15/lib/{bitcode,llvmjit*} "$root"/usr/lib/*/lib{LLVM,z3}*
