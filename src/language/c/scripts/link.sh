# Compiles the source $2 with the project's flags and the words after it, and links it to the project's code as $1.
# With no arguments it only gathers that code and those flags, which is done once.
# shellcheck shell=sh disable=SC2154,SC2086,SC2046
set -f
state=$REPROFORGE_C
aside='(^|/)([a-z_-]*tests?|testing|examples?|samples?|demos?|bench[a-z]*|fuzz[a-z]*|CompilerId[A-Z]*|meson-private|_reproforge)[/.]|[_-]tests?\.|/test[_-][^/]*$'

# The words of the compiler's calls that match $1, each once, and with whole paths.
noted() {
    sed "s|$PWD||g" "$state/calls" | grep -n '' | grep -Ev "[ /]test|[ /]examples?/" | cut -d : -f 1 | awk -v wanted="$1" '
        NR == FNR { is_own[$1]; next }
        FNR in is_own { for (at = 2; at <= NF; at++) {
            word = $at
            if (word == "-I" || word == "-isystem") word = "-I" $(++at)
            if (word ~ /^-I[^\/]/) word = "-I" $1 "/" substr(word, 3)
            if (word ~ wanted && !seen[word]++) print word
        } }' - "$state/calls"
}

gather() {
    : >>"$state/calls"
    {
        noted '^-I|^-D[A-Za-z_0-9]+(=[A-Za-z_0-9.]+)?$' | grep -v '^-DNDEBUG\|_EXPORTS$'
        for folder in . $includes; do
            # A folder with a header that is named as one of the system's must not hide it.
            case $(cd "$folder" && ls string.h time.h math.h stdlib.h stdio.h assert.h limits.h 2>/dev/null) in
            '') echo "-I$PWD/$folder" ;;
            *) echo "-iquote$PWD/$folder" ;;
            esac
        done
    } >"$state/flags"
    noted '^-std=(c|gnu)[+][+]' | grep -E '\+\+(17|2|1z)' | sort | tail -n 1 >"$state/standard"
    mkdir -p "$state/objects"
    find . -name '*.o' -type f | grep -Ev "$aside" >"$state/members"
    # What was compiled straight into a program, or not at all, has left no object.
    is_partial=
    for source in $sources; do
        [ ! -s "$state/members" ] || grep -v -e ' -c ' "$state/calls" | grep -qF "${source##*/}" || continue
        case $source in *.c) compiler=cc ;; *) compiler="c++ $(cat "$state/standard")" ;; esac
        object=$state/objects/$(echo "$source" | tr / _).o
        if $compiler $(cat "$state/flags") -c "$source" -o "$object"; then objects="${objects:-} $object"; else is_partial=yes; fi
    done
    # The objects with a main come last, so that they are taken only for what no other has.
    for object in $(cat "$state/members") ${objects:-}; do
        if nm -g --defined-only "$object" 2>/dev/null | grep -q ' main$'; then last="${last:-} $object"; else first="${first:-} $object"; fi
    done
    {
        [ -z "${first:-}${last:-}" ] || { ar qcs "$state/library.a" ${first:-} ${last:-} && echo "$state/library.a"; }
        for library in $(noted '^-l'); do
            echo 'int main(void) { return 0; }' | cc -x c - "$library" -o "$state/objects/trial" 2>/dev/null && echo "$library"
        done
        noted '^/usr/.*[.]so'
        echo -lm -pthread
        case $sources in *.cc* | *.cpp* | *.cxx*) echo -lstdc++ ;; esac
    } >"$state/libraries"
    [ -z "$is_partial" ]
}

[ -f "$state/libraries" ] || gather >&2 || [ $# != 0 ] || exit
[ $# != 0 ] || exit 0
program=$1 source=$2
shift 2
case $source in
# A call of a function that nothing declares loses half of a pointer, and that crash would be ours.
*.c) compiler='cc -Werror=implicit-function-declaration -Wno-error=incompatible-pointer-types' ;;
*) compiler="c++ $(cat "$state/standard")" ;;
esac
# The snippet's own main, and its copy of a library of one header, go before the project's.
exec $compiler $(cat "$state/flags") -o "$program" "$source" "$@" -Wl,--allow-multiple-definition $(cat "$state/libraries")
