#!/bin/sh
# Tries one bug in a temporary clone. It needs git and the project's toolchain, and no ReproForge.
#
# THIS RUNS THE BUG REPORT'S CODE, AND THE PROJECT'S, WITH YOUR RIGHTS. Read the files beside it first, or run it
# from this folder in a container, whose image must hold git too:
#
#     docker run --rm -v "$PWD:/kit:ro" -w /kit @IMAGE@ sh repro_kit.sh
#
# Exit 0: the bug is absent. 125: it could not tell. Any other code: the bug is present. `git bisect run` reads them so.
# repro_kit.expect has the pins, the command and the markers. These variables change a run:
#
#     REMOTE=url-or-path  SHA=commit  override the pins
#     KEEP='NAME NAME'                lets these variables through
#     SERVICES=running                starts none of its services in Docker, since you have
#     TREE=path                       tries a copy of a work tree as it is, with your variables and caches
#
# shellcheck disable=SC2015 # What follows each `||` is meant for a failure of any part before it.

finish() {
    printf 'result=%s\nreason=%s\nrepro_exit=%s\n' "$2" "$3" "$1"
    exit "$1"
}

give_up() {
    finish 125 unknown "$1"
}

# Each value of a key in repro_kit.expect, without the quotes around it.
expect() {
    tr -d '\r' <"$here/repro_kit.expect" | sed -n "s/^$1: *//p" |
        sed -E -e "s/^'([^']*)'\$/\\1/" -e t -e '/^"([^"\\]|\\.)*"$/{s/^"//;s/"$//;s/\\(["\\])/\1/g;}'
}

# What this kit knows beyond repro_kit.expect.
# shellcheck disable=SC1003,SC1112,SC2016,SC2026,SC2088 # Text in single quotes is meant as it stands.
recall() {
    seconds='' seeds='' failure='' secrets='' commands='' # @FACTS@
}

# shellcheck disable=SC1003,SC1112,SC2016,SC2026,SC2088
print_tools() {
@TOOLS@
}

# shellcheck disable=SC1003,SC1112,SC2016,SC2026,SC2088,SC2089,SC2090,SC2123
set_up() {
@SETUP@
}

# shellcheck disable=SC1003,SC1112,SC2016,SC2026,SC2088
start_services() {
@SERVICES@
}

# A new one, so that the report's code never meets a database of yours.
# shellcheck disable=SC2317,SC2329 # Few kits have a service.
start_service() {
    service=$1 ready=$2 waited=0
    shift 2
    id=$(engine run --detach --rm --cap-drop ALL --security-opt no-new-privileges --env HOME=/tmp --entrypoint sh "$@") ||
        give_up "Docker could not start the service $service. Free its port, or start it yourself and set SERVICES=running."
    started="$started $id"
    until engine exec "$id" sh -c "$ready" >/dev/null 2>&1; do
        [ $((waited += 1)) -lt 120 ] && engine top "$id" >/dev/null 2>&1 || give_up "The service $service did not get ready."
        sleep 1
    done
}

stop_services() {
    # shellcheck disable=SC2086 # Each id is a word.
    [ -z "$started" ] || engine rm --force --volumes $started >/dev/null
    started=
}

# Docker, as it was set up before this machine was forgotten.
engine() {
    HOME=$own_home DOCKER_HOST=$own_engine docker "$@"
}

clone() {
    remote=${REMOTE:-$(expect remote)} sha=${SHA:-$(expect sha)}
    [ -n "$remote" ] || remote=$(git -C "$here" rev-parse --show-toplevel) || give_up 'The kit names no remote. Set REMOTE.'
    case $sha in '' | -*) give_up 'The kit names no commit. Set SHA.' ;; esac
    git clone --quiet --no-checkout -c core.autocrlf=false -c core.hooksPath=/dev/null -- "$remote" "$kit/repo" ||
        give_up 'The repository could not be cloned.'
    cd "$kit/repo" || give_up 'The clone is gone.'
    commit=$(git rev-parse --quiet --verify "$sha^{commit}" || git rev-parse --quiet --verify "origin/$sha^{commit}") ||
        { git fetch --quiet origin "$sha" && commit=FETCH_HEAD; } || give_up 'The commit is not in the repository.'
    git checkout --quiet --detach "$commit" || give_up 'The commit could not be checked out.'
    [ ! -f .gitmodules ] || git submodule --quiet update --init --recursive || give_up 'The submodules could not be fetched.'
}

# Keeps only what finds a toolchain, a package mirror or its certificate. So proxies, credentials, virtual environments
# and caches (http_proxy, GITHUB_TOKEN, VIRTUAL_ENV, PYTHONPATH, XDG_CACHE_HOME) all go, and HOME is new.
forget_this_machine() {
    [ ! -d "$HOME/.rustup" ] || export RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}"
    [ ! -d "$HOME/.asdf" ] || export ASDF_DATA_DIR="${ASDF_DATA_DIR:-$HOME/.asdf}"
    [ -z "$VIRTUAL_ENV" ] || PATH=$(printf %s "$PATH" | tr : '\n' | grep -Fvx "$VIRTUAL_ENV/bin" | paste -s -d : -)
    for name in $(env | grep -Ev '^(PIP_(EXTRA_)?INDEX_URL=[^@]*$|(PIP_(FIND_LINKS|NO_INDEX|TRUSTED_HOST|CERT))=)' |
        sed -n 's/^\([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p'); do
        case " $kept " in *" $name "*) continue ;; esac
        case $name in
        PATH | PWD | USER | TERM | OPTIND | LD_LIBRARY_PATH | SSL_CERT_* | *_CA_BUNDLE | NODE_EXTRA_CA_CERTS) ;;
        RUSTUP_* | GOROOT | CGO_ENABLED | PYENV_* | ASDF_* | VOLTA_HOME | JAVA_HOME | SDKROOT | DEVELOPER_DIR) ;;
        kit | here | kept | place | name | own_*) ;;
        *) command unset "$name" 2>/dev/null ;;
        esac
    done
    export HOME="$kit/home" TMPDIR="$kit/tmp"
}

print_machine() {
    echo "place=$place"
    echo "machine=$(uname -n | git hash-object --stdin | cut -c 1-8)"
    [ ! -e /.dockerenv ] && [ ! -e /run/.containerenv ] || echo container=yes
    echo "os=$(sed -n 's/^PRETTY_NAME="*\([^"]*\)"*$/\1/p' /etc/os-release 2>/dev/null | grep . || uname -s)"
    echo "kernel=$(uname -r)"
    echo "architecture=$(uname -m)"
    echo "cpu=$(sed -n '/^model name/{s/.*: //p;q;}' /proc/cpuinfo 2>/dev/null || sysctl -n machdep.cpu.brand_string)"
    echo "filesystem=$(stat -f -c %T . 2>/dev/null)"
    echo "HEAD=$(git rev-parse HEAD)"
    echo "describe=$(git describe --tags --always --dirty)"
}

# Counts the markers of a key that are, and are not, in the files after it.
count() {
    expect "$1" >"$kit/markers"
    shift
    case $matching in
    lines | whole)
        [ -s "$kit/markers" ] || return 0
        text=$(cat "$@" | tr -d '\r' | sed 's/[[:space:]]*$//' | sed '/./,$!d') block=$(cat "$kit/markers")
        if [ "$matching" = whole ]; then
            [ "$text" = "$block" ]
        else
            case $newline$text$newline in *"$newline$block$newline"*) ;; *) false ;; esac
        fi && found=$((found + 1)) || lacking=$((lacking + 1))
        ;;
    *)
        while IFS= read -r marker; do
            [ -n "$marker" ] || continue
            grep -Fq -e "$marker" "$@" && found=$((found + 1)) || lacking=$((lacking + 1))
        done <"$kit/markers"
        ;;
    esac
}

run_once() {
    : >"$kit/record"
    [ "$own_services" = running ] || start_services
    set -- env REPROFORGE_RECORD="$kit/record" "$@" sh -c "$(expect command)"
    ! command -v timeout >/dev/null || set -- timeout -k 5 "$seconds" "$@"
    "$@" </dev/null >"$kit/stdout" 2>"$kit/stderr" &
    running=$!
    wait "$running"
    code=$? running=
    stop_services
    [ -z "$hang_mark" ] || ! grep -Eq -e "$hang_mark" "$kit/record" || code=124
    [ -z "$shows_record" ] || cat "$kit/record" >>"$kit/stderr"
    echo '--- output'
    cat "$kit/stdout"
    cat "$kit/stderr" >&2
    printf '\ncommand_exit=%s\n' "$code"
}

# Ends the script, unless the run shows that the bug is absent.
judge() {
    matching=parts found=0 lacking=0
    count forbidden_stderr "$kit/stderr"
    [ "$found" = 0 ] || finish 125 different 'The error output holds the text that marks another failure.'
    found=0 lacking=0
    count expected_frame "$kit/stdout" "$kit/stderr"
    elsewhere=$lacking matching=$(expect matching) found=0 lacking=0
    if [ -n "$(expect expected_stderr_contains)" ] && [ -n "$matching" ]; then result=stderr; else result=stdout; fi
    count fixed_output "$kit/$result"
    right=$found not_right=$lacking found=0 lacking=0
    count expected_stdout_contains "$kit/stdout"
    count expected_stderr_contains "$kit/stderr"

    [ "$found" != 0 ] || [ "$code" = 0 ] ||
        ! grep -Eq "No module named|Cannot find (module|package)|can't open file|not found\$" "$kit/stderr" ||
        give_up 'A command, a file or a dependency is missing.'
    # A bare exit code tells a failure only where it is known.
    case $(expect expected_exit) in
    "$code") [ "$code" != 0 ] || [ "$found" != 0 ] ;;
    '' | non-zero) [ "$code" != 0 ] && { [ "$found" != 0 ] || { [ -n "$any_failure" ] && [ "$code" -lt 124 ]; }; } ;;
    *) false ;;
    esac && [ $((lacking + elsewhere)) = 0 ] && { [ "$right" = 0 ] || [ "$not_right" != 0 ]; } && {
        [ -z "$fingerprint" ] || printf 'fingerprint=%s\nfailure=%s\n' "$fingerprint" "$failure"
        [ "$code" != 0 ] && [ "$code" -lt 125 ] || code=1
        finish "$code" present 'The exit code and the markers are those of the bug.'
    }

    case $code in
    0) ;;
    124 | 125 | 126 | 127) give_up 'The command could not start, or ran out of time.' ;;
    *) finish 125 different 'The command fails, but not as the bug does.' ;;
    esac
    count expected_stderr_contains "$kit/stdout"
    [ "$found" = 0 ] || give_up 'The command exits with 0, but prints a marker of the bug.'
    [ "$not_right" = 0 ] || finish 125 different 'The result is neither the wrong one nor the right one.'
    ! grep -Eq -e '^Traceback \(most recent|^thread .* panicked at|^panic: |^    at .*:[0-9]+:[0-9]+\)?$' "$kit/stdout" "$kit/stderr" ||
        give_up 'The command exits with 0, but prints a failure.'
    [ -z "$end_mark" ] || grep -Eq -e "$end_mark" "$kit/record" || give_up 'The code stopped before its end.'
    ! grep -Eq '^(\{")?(incomplete|lacks|error|thrown|panic)' "$kit/record" ||
        give_up 'The code is incomplete, or failed aside.'
    [ -z "$shows_record" ] || grep -Fq '"checked":true' "$kit/record" || give_up 'No compiler checked the types.'
    [ -z "$runs_tests" ] || cat "$kit/stdout" "$kit/stderr" | grep -v 'no tests to run' |
        grep -Eq '[1-9][0-9]* pass|pass [1-9]|^Ran [1-9]|^ok[[:space:]]|^--- PASS' || give_up 'No test ran.'
    [ -z "$doubt" ] || give_up "$doubt"
}

newline='
'
running='' started='' kept=$KEEP place=fresh-clone own_services=$SERVICES own_home=$HOME own_engine=$DOCKER_HOST
unset CDPATH GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY
export GIT_TERMINAL_PROMPT=0
here=$(cd "$(dirname "$0")" && pwd) && [ -f "$here/repro_kit.expect" ] || give_up 'repro_kit.expect is not beside the script.'
[ -n "$(expect command)" ] || give_up 'repro_kit.expect has no command.'
command -v git >/dev/null || give_up 'git is not installed.'
kit=$(mktemp -d "${TMPDIR:-/tmp}/repro_kit.XXXXXX") || give_up 'There is no room for a clone.'
trap '[ -z "$running" ] || kill "$running"; stop_services; cd /; chmod -R u+w "$kit"; rm -rf "$kit"' EXIT
trap 'exit 130' INT TERM HUP
mkdir "$kit/home" "$kit/tmp" "$kit/bin" "$kit/unbuilt"
case ${GITHUB_ACTIONS:-$CI} in '' | false | 0) ;; *) place=remote ;; esac

if [ -n "$TREE" ]; then
    place=dirty-tree
    { cp -pR "$TREE/." "$kit/repo" && cd "$kit/repo"; } || give_up 'The work tree could not be copied.'
else
    clone
    forget_this_machine
fi
print_machine
recall
for name in $secrets; do
    if printenv "$name" >/dev/null; then echo "secret=$name"; else doubt="The recorded run was given $name. Pass it with KEEP."; fi
done
cd "./$(expect folder)" || give_up 'The commit lacks the folder of the project.'
print_tools
[ ! -d "$here/files" ] || cp -R "$here/files/." . || give_up 'The reproducer could not be copied.'
chmod -R u+w .
find . -name '*.reproforge-base64' -exec sh -c 'base64 -d <"$1" >"${1%.*}" && rm "$1"' sh {} \;

echo '--- set-up'
# A command of the project that was not built must not fall through to an installed release.
for name in $commands; do
    printf '#!/bin/sh\necho "sh: %s: not found" >&2\nexit 127\n' "$name" >"$kit/unbuilt/$name"
    chmod +x "$kit/unbuilt/$name"
done
PATH=$kit/bin:$kit/unbuilt:$PATH
set_up </dev/null 2>&1 || give_up 'Set-up failed.'
printf 'TZ=%s\nLANG=%s\n' "$TZ" "$LANG"

# The first round has the seeds with which the bug was seen. A flaky bug gets more.
# shellcheck disable=SC2086 # Each seed is a word.
run_once $seeds
judge
while [ "$rounds" -gt 1 ]; do
    rounds=$((rounds - 1))
    run_once
    judge
done
finish 0 absent 'The command ran to its end, and shows no sign of the bug.'
