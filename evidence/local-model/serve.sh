#!/usr/bin/env bash
# Serve SmolLM2-360M-Instruct (Q8_0) on 127.0.0.1 through llama.cpp's OpenAI-compatible API.
#
# Usage: serve.sh [PORT]        (default 8080)
#
#   SAFETYCASE_MODEL_DIR        where the tools and the model are kept (default ~/.cache/safetycase-model)
#   SAFETYCASE_MODEL_THREADS    CPU threads (default: llama.cpp chooses). Leave a core free for any other
#                               busy process, because every thread waits for the slowest.
#
# A llama-server on PATH is preferred: conda-forge's portable build uses no AVX, so one compiled for this
# CPU is several times faster.
set -euo pipefail

readonly repo=HuggingFaceTB/SmolLM2-360M-Instruct
readonly name=SmolLM2-360M-Instruct-Q8_0
readonly port=${1:-8080}
readonly threads=${SAFETYCASE_MODEL_THREADS:-}
readonly cache=${SAFETYCASE_MODEL_DIR:-$HOME/.cache/safetycase-model}
readonly model=$cache/$name.gguf

say() { printf 'serve.sh: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }

# Print the path of a llama.cpp program, installing conda-forge's build if there is no other.
llama_program() {
    command -v "$1" && return
    if [[ ! -x $cache/llama/bin/$1 ]]; then
        command -v micromamba >/dev/null ||
            die "found neither $1 nor micromamba on PATH. Install llama.cpp (for example with" \
                "'brew install llama.cpp'), or install micromamba and this script will fetch llama.cpp."
        say "installing llama.cpp from conda-forge into $cache/llama"
        micromamba create --quiet --yes --prefix "$cache/llama" --override-channels --channel conda-forge \
            'llama.cpp=*=cpu*' >&2 || die "micromamba could not install llama.cpp"
    fi
    printf '%s\n' "$cache/llama/bin/$1"
}

build_model() {
    local quantize venv=$cache/venv work=$cache/work
    quantize=$(llama_program llama-quantize)

    if [[ ! -e $venv/ready ]]; then
        say "installing the converter's dependencies into $venv"
        python3 -m venv --clear "$venv" || die "the converter needs python3 with its venv module"
        "$venv/bin/python" -m pip install --quiet gguf numpy huggingface_hub
        touch "$venv/ready"
    fi

    say "downloading $repo (about 730 MB)"
    "$venv/bin/hf" download "$repo" config.json tokenizer.json tokenizer_config.json model.safetensors \
        --local-dir "$work" >&2

    say "converting and quantising"
    "$venv/bin/python" "$(dirname "${BASH_SOURCE[0]}")/to_gguf.py" "$work" "$work/f16.gguf"
    "$quantize" "$work/f16.gguf" "$work/q8_0.gguf" Q8_0 >"$work/quantize.log" 2>&1 ||
        die "llama-quantize failed: see $work/quantize.log"
    # Moved last, so an interrupted run never leaves something that looks like a finished model.
    mv "$work/q8_0.gguf" "$model"
    rm -r "$work"
}

if (($# > 1)) || [[ ! $port =~ ^[1-9][0-9]{0,4}$ ]] || ((port > 65535)); then
    die "usage: serve.sh [PORT], with PORT from 1 to 65535"
fi
[[ $threads =~ ^([1-9][0-9]*)?$ ]] || die "SAFETYCASE_MODEL_THREADS must be a positive integer"

mkdir -p "$cache"
server=$(llama_program llama-server)
[[ -e $model ]] || build_model

flags=(--model "$model" --alias "$name" --host 127.0.0.1 --port "$port")
# One slot: on a CPU more slots add no throughput, and each must read the worked examples for itself.
flags+=(--parallel 1 --ctx-size 4096)
# Keeps the worked examples of recent prompts (MiB), and caps a cache that would otherwise grow to 8 GiB.
flags+=(--cache-ram 1024)
# Flash attention is slower on a CPU for the few tokens that follow a cached prefix.
flags+=(--flash-attn off)
[[ -z $threads ]] || flags+=(--threads "$threads")

say "serving $name at http://127.0.0.1:$port/v1 with $server"
exec "$server" "${flags[@]}"
