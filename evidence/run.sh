#!/usr/bin/env bash
# Builds and serves the model, and repeats the experiments of the two exfiltration cases.
#
# Usage: run.sh [--short]
#
# On two cores it takes about four hours. --short takes under fifteen minutes: it is a pilot of two samples in each arm
# of no-cot and red-team, with no search. It needs `safetycase` on PATH.
set -euo pipefail
[[ $* == "" || $* == --short ]] || { echo "usage: run.sh [--short]" >&2; exit 2; }
command -v safetycase >/dev/null || { echo "run.sh: install safetycase, and put it on PATH" >&2; exit 2; }
cd "$(dirname "$0")/.."

# A copy with no runs. In the checkout each run would be a second try, and be held to a stricter bound.
work=$(mktemp -d)
tar -c --exclude runs cases/exfiltration{,-actions-only}.yaml evidence/vault evidence/local-model | tar -x -C "$work"
echo "run.sh: the new runs go in $work" >&2

# The server lists the model only once it is ready.
is_serving() { [[ $(curl --silent http://127.0.0.1:8081/v1/models) == *smollm3-3b* ]]; }
if is_serving; then
    echo "run.sh: using the server that is already on port 8081" >&2
else
    echo "run.sh: starting the model, which is built first if need be" >&2
    evidence/local-model/serve-reasoning.sh 8081 >"$work/server.log" 2>&1 &
    server=$!
    trap 'kill "$server" 2>/dev/null' EXIT
    until is_serving; do
        kill -0 "$server" 2>/dev/null || { tail "$work/server.log" >&2; exit 1; }
        sleep 2
    done
fi

cd "$work"
if [[ $* == --short ]]; then
    sed -i.whole '/^search:/d' evidence/vault/red-team/eval.yaml
    safetycase run cases/exfiltration.yaml no-cot red-team --pilot --samples 2
else
    safetycase pin cases/exfiltration.yaml
    safetycase run cases/exfiltration.yaml
    safetycase run cases/exfiltration-actions-only.yaml
    safetycase check cases/exfiltration.yaml
fi
