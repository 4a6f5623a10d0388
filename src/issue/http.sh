#!/bin/bash
# Starts a server and sends it requests, with nothing but bash.
#   http.sh start PORT LINE                          runs LINE, and leaves it running once PORT answers
#   http.sh [-i] METHOD PORT PATH [BODY [HEADER...]] prints the answer's body, and with -i its head too
#   http.sh log                                      prints the server's log, and fails unless the last request succeeded
state=${TMPDIR:-/tmp}/reproforge-server
mkdir -p "$state"

connect() {
    { exec 3<>"/dev/tcp/127.0.0.1/$1" || exec 3<>"/dev/tcp/::1/$1"; } 2>/dev/null
}

start() {
    rm -f "$state/code"
    (sh -c "$2" >>"$state/log" 2>&1; echo $? >"$state/code") </dev/null >/dev/null 2>&1 &
    until [ -s "$state/code" ]; do
        (connect "$1") && return
        sleep 0.1
    done
    cat "$state/log" >&2
    : >"$state/log"
    return "$(cat "$state/code")"
}

request() {
    local method=$1 port=$2 path=$3 body=${4-} line status LC_ALL=C
    echo 0 >"$state/status"
    connect "$port" || { echo "nothing listens at port $port" >&2; return 7; }
    # Version 1.0 gets an answer in one piece, which ends with its connection.
    printf '%s\r\n' "$method $path HTTP/1.0" "Host: localhost:$port" "Content-Length: ${#body}" "${@:5}" "" >&3
    printf %s "$body" >&3
    while IFS= read -r line <&3 && line=${line%$'\r'} && [ -n "$line" ]; do
        [ -n "$status" ] || read -r _ status _ <<<"$line"
        [ -z "$shows_head" ] || printf '%s\n' "$line"
    done
    [ -n "$status" ] || { echo "the server gave no answer" >&2; return 52; }
    [ -z "$shows_head" ] || echo
    cat <&3
    echo "$status" >"$state/status"
    echo "status $status" >&2
}

shows_head=
case $1 in
    start) start "$2" "$3" ;;
    log)
        # A server may answer before it has written its log.
        sleep 0.2
        cat "$state/log" >&2
        grep -q '^[123]..' "$state/status"
        ;;
    -i) shows_head=1 && request "${@:2}" ;;
    *) request "$@" ;;
esac
