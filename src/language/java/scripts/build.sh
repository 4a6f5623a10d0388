# Compiles the project, and writes its class path down.
# shellcheck shell=sh disable=SC2154
command -v javac >/dev/null || [ -n "$must_build" ] || exit 0

# The newest version that this machine has of each dependency, and the jars in the checkout.
jars() {
    cat "$state/jars" 2>/dev/null
    # JUnit's own dependencies are in no build file.
    case $wanted in *junit*) more='org/hamcrest/hamcrest org/hamcrest/hamcrest-core org/junit/jupiter/junit-jupiter-api org/junit/platform/junit-platform-commons org/opentest4j/opentest4j org/apiguardian/apiguardian-api' ;; esac
    for folder in $wanted ${more:-}; do
        find "$state/m2/$folder/" -maxdepth 2 -name '*.jar' ! -name '*-sources.jar' ! -name '*-tests.jar' 2>/dev/null | sort -V | tail -n 1
    done
    find "$PWD/lib" "$PWD/libs" -name '*.jar' 2>/dev/null
}

# Takes the folders of sources on its input.
compile() {
    while read -r root; do
        find "$root" -name '.?*' -prune -o \( -name test -o -name tests -o -name examples -o -name _reproforge \) -path "$root*" ! -path "$root*/*" -prune -o \
            -name '*.java' ! -name module-info.java ! -name '*Test.java' -print
    done | sort -u | sed 's/.*/"&"/' >"$state/sources"
    javac -J-XX:TieredStopAtLevel=1 -g -nowarn -encoding UTF-8 -d "$state/classes" -cp "$(paste -s -d : "$paths")" "@$state/sources" 2>&1
}

with_javac() {
    mkdir -p "$state/classes"
    {
        echo "$state/classes"
        jars
    } >"$paths"
    echo "$roots" | compile >"$state/javac.log" || {
        # A module that lacks a dependency must not keep the others back. The second round is for their order.
        [ "$(echo "$roots" | wc -l)" -gt 1 ] || return
        for root in $roots $roots; do
            echo "$root" | compile >/dev/null && is_compiled=yes
        done
        [ -n "${is_compiled:-}" ] || return
    }
    # Resources lie beside the sources, or in a folder of their own.
    echo "$roots" | while read -r root; do
        [ ! -d "$root../resources" ] || [ "$root" = ./ ] || cp -R "$root../resources/." "$state/classes"
        [ "$root" = ./ ] || (cd "$root" && find . -type f ! -name '*.java' -exec cp --parents -t "$state/classes" {} +)
    done
    return 0
}

if [ "$builder" = javac ] || ! "with_$builder" || [ ! -s "$paths" ]; then
    [ "$builder" = javac ] || { explain && echo "The project's build tool did not compile it. Trying javac."; }
    with_javac || {
        head -n 12 "$state/javac.log"
        if [ -z "$online" ] && grep -q 'package .* does not exist' "$state/javac.log"; then
            echo 'Could not resolve the dependencies with no network.'
        fi
        [ -z "$must_build" ] || exit 1
    }
fi
{
    cat "$paths"
    echo .
} | awk 'NF && !seen[$0]++' | paste -s -d : - >"$state/classpath"
rm -f "$log"
