# Puts our compilers first on the PATH, under each name that a build or a reporter may use.
# shellcheck shell=sh disable=SC2154
if [ ! -d "$REPROFORGE_C/compilers" ] && mkdir -p "$REPROFORGE_C/compilers" "$REPROFORGE_C/bin" 2>/dev/null; then
    c_real=$(command -v cc || command -v gcc || command -v clang) c_real_cpp=$(command -v c++ || command -v g++ || command -v clang++)
    if [ "$c_sanitizers" = memory ] && command -v clang >/dev/null; then
        c_real=$(command -v clang) c_real_cpp=$(command -v clang++)
    elif [ "$c_sanitizers" = memory ]; then
        # GCC has no such sanitizer.
        : >"$REPROFORGE_C/needs-valgrind"
        c_sanitizers=
    fi
    [ -z "$c_sanitizers" ] || c_flags="$c_flags -fsanitize=$c_sanitizers"
    printf %s "$c_handler" >"$REPROFORGE_C/stack.c"
    # The sanitizers have handlers of their own.
    [ -n "$c_sanitizers" ] || "$c_real" -w -fPIC -c -o "$REPROFORGE_C/stack.o" "$REPROFORGE_C/stack.c" 2>/dev/null
    for c_name in cc gcc clang c++ g++ clang++; do
        case $c_name in *++) c_one=$c_real_cpp ;; *) c_one=$c_real ;; esac
        [ -n "$c_one" ] || continue
        printf '#!/bin/sh\nreal="%s" flags="%s" state="%s"\n%s' "$c_one" "$c_flags" "$REPROFORGE_C" "$c_compiler" >"$REPROFORGE_C/compilers/$c_name"
        chmod +x "$REPROFORGE_C/compilers/$c_name"
    done
fi
export PATH="$REPROFORGE_C/compilers:$REPROFORGE_C/bin:$PATH" REPROFORGE_C_RUNNER=''
[ ! -f "$REPROFORGE_C/needs-valgrind" ] || export REPROFORGE_C_RUNNER=valgrind VALGRIND_OPTS='-q --error-exitcode=99 --fullpath-after='
# Each report ends the program with a signal, which no printed text can do.
c_options=abort_on_error=1:halt_on_error=1:print_stacktrace=1
export ASAN_OPTIONS="$c_options:detect_leaks=$c_finds_leaks:handle_abort=1:handle_sigill=1:detect_odr_violation=0"
export UBSAN_OPTIONS="$c_options" TSAN_OPTIONS="$c_options" MSAN_OPTIONS="$c_options"
