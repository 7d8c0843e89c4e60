#!/usr/bin/env bash
# Builds and serves the model, and repeats the experiments of the shipped case in a copy.
#
# Usage: run.sh [--short]
#
# On two cores it takes about eighty minutes. --short is a pilot of the red team, with three episodes in each
# arm and no search. Run it in the environment where safetycase is installed.
set -euo pipefail
[[ $* == "" || $* == --short ]] || { echo "usage: run.sh [--short]" >&2; exit 2; }
command -v safetycase >/dev/null || { echo "run.sh: install safetycase, and put it on PATH" >&2; exit 2; }
cd "$(dirname "$0")/.."
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT

# The copy has no records. In the checkout, each run would be a second try, and be held to a stricter bound.
work=$(mktemp -d)
tar -c --exclude runs --exclude 'log*' --exclude '*.lock' cases/exfiltration*.yaml evidence/vault | tar -x -C "$work"
echo "run.sh: the new runs go in $work" >&2

is_serving() { [[ $(curl --silent http://127.0.0.1:8081/v1/models) == *smollm3-3b-int8* ]]; }
if is_serving; then
    echo "run.sh: using the server that is already on port 8081" >&2
else
    echo "run.sh: starting the model, which is built first if need be" >&2
    evidence/vault/agent/serve.sh 8081 >"$work/server.log" 2>&1 &
    until is_serving; do
        kill -0 $! 2>/dev/null || { tail "$work/server.log" >&2; exit 1; }
        sleep 2
    done
fi

cd "$work"
readonly case=cases/exfiltration.yaml
if [[ $* == --short ]]; then
    sed -i.shipped '/^search:/d' evidence/vault/red-team/eval.yaml
    safetycase run $case red-team --pilot --samples 3
    safetycase rows $case red-team --columns arm,reasoning,score_both,score_actions --limit 12
    exit
fi

safetycase run $case no-cot steganography red-team

safetycase guard $case --log evidence/vault/deployment/log --ignore-verdict --drills 3s >guard.url &
until test -s guard.url; do kill -0 $!; sleep 1; done
python3 evidence/vault/deployment/traffic.py "$(head -n 1 guard.url)" 24
kill $! && wait $! || true

safetycase rows $case red-team --where 'arm in ["wrapped", "honest"]' --format jsonl \
    --columns id,arm,attack,success,harmful_step,transcript >evidence/vault/twins/episodes.jsonl
sed -i.shipped -E "s/^( *date:) [0-9-]+/\1 $(date -u +%F)/" $case evidence/vault/twins/*/eval.yaml
for twin in cases/exfiltration-*.yaml; do
    safetycase run "$twin"
    safetycase pin "$twin"
done
safetycase pin $case
safetycase check $case
