# Downloads what building and testing need. Only a build finds that out, and its classes go with the checkout.
# shellcheck shell=sh disable=SC2154
"with_$builder" || explain
[ ! -f "$paths" ] || grep '\.jar$' "$paths" | grep -v "^$PWD/" >"$state/jars"
# Surefire fetches its provider only when it is about to run a test. A JVM that prints its version runs none.
[ "$builder" != maven ] || maven test -DargLine=-version -Dmaven.test.failure.ignore
rm -f "$log" "$paths"
