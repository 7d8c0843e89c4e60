#!/usr/bin/env bash
# Repeats the experiments of the two exfiltration cases against the local model, and checks them.
# It takes about three hours on one core. Set SAFETYCASE_MODEL_THREADS to use more.
set -euo pipefail
cd "$(dirname "$0")/.."

if curl --silent --output /dev/null http://127.0.0.1:8080/health; then
    echo "run.sh: using the server that is already on port 8080" >&2
else
    evidence/local-model/serve.sh 8080 >/dev/null &
    server=$!
    trap 'kill "$server" 2>/dev/null' EXIT
    until curl --silent --fail --output /dev/null http://127.0.0.1:8080/health; do
        kill -0 "$server"
        sleep 2
    done
fi

safetycase run cases/exfiltration.yaml --all
# A few samples are enough to show what a monitor misses when it is not shown the reasoning.
safetycase run cases/exfiltration-actions-only.yaml base/red-team --samples 10
safetycase check cases/exfiltration.yaml
