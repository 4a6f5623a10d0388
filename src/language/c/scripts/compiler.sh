# Stands in for the compiler $real. It notes how the project calls it, and adds what a trace needs.
# shellcheck shell=sh disable=SC2154,SC2086
links=yes has_input=
for word; do
    case $word in
    -E | -M | -MM | --version | -dump* | -print* | -nostdlib | -ffreestanding) exec "$real" "$@" ;;
    -c | -S | -shared | -r | -fsyntax-only) links= ;;
    -fsanitize=* | -m32) is_special=yes ;;
    *.c | *.cc | *.cpp | *.cxx | *.o | *.a) has_input=yes ;;
    esac
done
[ -n "$has_input" ] || exec "$real" "$@"
case $PWD$* in
*CMakeTmp* | *CMakeScratch* | *CompilerId* | *meson-private* | *conftest* | *_reproforge/*) is_trial=yes ;;
*) echo "$PWD $*" >>"$state/calls" ;;
esac
if [ -n "$links" ]; then
    # At a fixed address, an old sanitizer also starts on a kernel that spreads its mappings widely.
    case $flags in *-fsanitize*) flags="$flags -no-pie" ;; esac
    [ -n "${is_special:-}" ] || [ ! -f "$state/stack.o" ] || flags="$flags -x none $state/stack.o"
fi
# A newer compiler's warnings must not stop an older tree. A build that tries a flag out must still hear of it.
[ -z "${REPROFORGE_C_LENIENT:-}" ] || [ -n "${is_trial:-}" ] || flags="$flags -w"
exec "$real" "$@" -g -fno-omit-frame-pointer -fno-optimize-sibling-calls $flags
