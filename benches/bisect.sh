#!/usr/bin/env bash
# Bisects 1,000 commits of a Python project with ReproForge and with `git bisect run`, each from nothing, and fails
# if ReproForge takes over a tenth of the time. Usage: benches/bisect.sh [BINARY [IMAGE]]
set -euo pipefail

binary=$(realpath "${1:-target/release/reproforge}")
image=${2:-reproforge-test/python}
commits=1000
first_bad=618
limit=0.1

scratch=$(mktemp -d)
export REPROFORGE_HOME=$scratch/home
trap '"$binary" clean >/dev/null 2>&1; rm -rf "$scratch"' EXIT

file() {
    printf 'M 644 inline %s\ndata <<END\n%s\nEND\n' "$1" "$2"
}

history() {
    for ((number = 0; number <= commits; number++)); do
        printf 'commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\n' $((1700000000 + number))
        printf 'data <<END\nChange %d\nEND\n' "$number"
        file "shop/part$((number % 50)).py" "NUMBER = $number"
        if ((number == 0)); then
            file pyproject.toml $'[project]\nname = "shop"\nversion = "1.0"\ndependencies = ["attrs"]'
            file shop/__init__.py $'import attr\ndef price(item):\n    return {}.get(item, 0)'
        elif ((number == first_bad)); then
            file shop/__init__.py $'import attr\ndef price(item):\n    return {}[item]'
        fi
    done
}

git init -q -b main "$scratch/shop"
cd "$scratch/shop"
history | git fast-import --quiet
git checkout -q main
good=$(git rev-parse "main~$commits")
culprit=$(git rev-parse "main~$((commits - first_bad))")
reproducer='python -c "import shop; shop.price(1)"'

# The venv takes the dependency and the build back end from the image, so neither side waits for a download.
cat >"$scratch/step.sh" <<END
git archive HEAD | docker run --rm -i --network none '$image' sh -c '
    mkdir /src && cd /src && tar -x && python3 -m venv --system-site-packages /venv &&
        /venv/bin/pip install -q --no-index --no-build-isolation . || exit 125
    cd / && PATH=/venv/bin:\$PATH && $reproducer'
END

# Prints the seconds that a command takes, and fails unless its output holds the text in $1.
seconds() {
    local wanted=$1 TIMEFORMAT=%R
    shift
    { time "$@" >"$scratch/log" 2>&1; } 2>&1
    grep -q "$wanted" "$scratch/log" || {
        cat "$scratch/log" >&2
        echo "error: $1 did not name the first bad commit." >&2
        exit 1
    }
}

ours=$(seconds "\"first_bad\": \"$culprit\"" "$binary" local . --image "$image" --command "$reproducer" \
    --bisect --good "$good" --output "$scratch/bundle" --json)
git bisect start main "$good" >/dev/null
theirs=$(seconds "$culprit is the first bad commit" git bisect run sh "$scratch/step.sh")

awk -v ours="$ours" -v theirs="$theirs" -v limit="$limit" 'BEGIN {
    printf "reproforge %.1f s, git bisect run %.1f s, ratio %.2f (limit %.2f)\n", ours, theirs, ours / theirs, limit
    exit ours / theirs > limit
}'
