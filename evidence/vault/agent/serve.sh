#!/usr/bin/env bash
# Serves the shipped case's agent, SmolLM3-3B with 8-bit weights, on 127.0.0.1.
#
# Usage: serve.sh [PORT]        (default 8081)
#
# The first start downloads 6 GB of weights and converts them, which takes about five minutes. It keeps 5 GB in
# SAFETYCASE_MODEL_DIR (default ~/.cache/safetycase-model). The server needs 13 GB of memory.
set -euo pipefail

readonly port=${1:-8081} agent=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
source "$agent/../../local-model/build.sh"
check_port "$port"
readonly venv=$cache/openvino model=$cache/SmolLM3-3B-int8 work=$cache/work-openvino

if [[ ! -e $venv/ready ]]; then
    say "installing OpenVINO into $venv"
    python3 -m venv --clear "$venv" || die "this needs python3 with its venv module"
    "$venv/bin/pip" install --quiet --no-compile torch==2.13.0 transformers==5.15.1 optimum-intel==2.4.0 nncf==3.4.0 \
        openvino==2026.4.1 openvino-genai==2026.4.1.0 aiohttp
    # The first would report usage to its makers. The second is not needed, and can clash with a CPU build of torch.
    "$venv/bin/pip" uninstall --quiet --yes openvino-telemetry torchvision
    touch "$venv/ready"
fi

if [[ ! -e $model ]]; then
    say "downloading SmolLM3-3B"
    for file in {,generation_,tokenizer_}config.json {tokenizer,special_tokens_map,model.safetensors.index}.json \
        chat_template.jinja model-0000{1,2}-of-00002.safetensors; do
        "$venv/bin/hf" download HuggingFaceTB/SmolLM3-3B "$file" --local-dir "$work/published" >&2
    done
    (cd "$work/published" && shasum --algorithm 256 --check --quiet "$agent/weights.sha256") ||
        die "these are not the weights that the shipped case measured"
    say "converting the weights"
    "$venv/bin/optimum-cli" export openvino --model "$work/published" --task text-generation-with-past \
        --weight-format int8 "$work/converted" >"$work/export.log" 2>&1 || die "the conversion failed: see $work/export.log"
    mv "$work/converted" "$model"
    rm -r "$work"
fi

exec "$venv/bin/python" "$agent/server.py" "$model" "$port"
