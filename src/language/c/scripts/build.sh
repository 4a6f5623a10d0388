# Builds the project with the first of its $systems that works, without its tests where they can be turned off.
# shellcheck shell=sh disable=SC2154,SC2086
state=$REPROFORGE_C
command -v cc >/dev/null || [ -n "$must_build" ] || exit 0
command -v cc >/dev/null || { echo 'cc: not found' && exit 127; }
[ -z "$REPROFORGE_C_RUNNER" ] || command -v valgrind >/dev/null || { echo 'Uninitialised memory shows only with Clang or Valgrind.' && exit 127; }
# The build's own tools may leak.
export ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS='' REPROFORGE_C_LENIENT=yes
jobs=$(nproc)
[ "$jobs" -le 4 ] || jobs=4

with_cmake() {
    cmake -S . -B build --no-warn-unused-cli -DCMAKE_POLICY_VERSION_MINIMUM=3.5 $options && cmake --build build -j "$jobs" -- -k
}

with_meson() {
    meson setup build && ninja -C build -j "$jobs" -k 0
}

with_make() {
    [ ! -f configure ] || [ -f Makefile ] || return
    [ ! -f configure ] || sh configure
    folder=src
    [ ! -f GNUmakefile ] && [ ! -f Makefile ] && [ ! -f makefile ] || folder=.
    # Not every Makefile names all that its targets depend on.
    make -C $folder -k -j "$jobs" || make -C $folder -k
}

with_autotools() {
    { [ -f configure ] || autoreconf -i; } && sh configure && make -k -j "$jobs"
}

for system in $systems; do
    "with_$system" && is_built=yes && break
done
# A test or an example that does not compile need not keep the library and the programs back.
sh -c "$gather" && is_built=${is_built:-$(find "$state/library.a" 2>/dev/null)}

for program in $programs; do
    path=$(find "$PWD" -name .libs -prune -o -name "$program" -type f -perm -u+x -print | head -n 1)
    [ -z "$path" ] || ln -sf "$path" "$state/bin/$program"
done
for place in $places; do
    program=$state/bin/${place##*/}
    [ -e "$place" ] || [ ! -e "$program" ] || { mkdir -p "$(dirname "$place")" && ln -s "$program" "$place"; }
done
[ -n "${is_built:-}" ] || [ -z "$systems" ] || [ -z "$must_build" ]
