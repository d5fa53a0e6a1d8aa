# shellcheck shell=bash
# Builds SmolLM2-1.7B-Instruct for Ollama from its published weights, and serves it on loopback.
# Source tools.sh first.

OLLAMA_ADDRESS=127.0.0.1:${OLLAMA_PORT:-21434}

ollama() {
    env -i PATH=/usr/bin:/bin HOME="$TOOLS/ollama-home" OLLAMA_HOST="$OLLAMA_ADDRESS" OLLAMA_NO_CLOUD=1 \
        "$TOOLS/ollama/bin/ollama" "$@"
}

start_ollama() {
    conda_tool ollama 'ollama=0.24.0=cpu*'
    mkdir -p "$TOOLS/ollama-home"
    env -i PATH=/usr/bin:/bin HOME="$TOOLS/ollama-home" OLLAMA_HOST="$OLLAMA_ADDRESS" OLLAMA_NO_CLOUD=1 \
        "$TOOLS/ollama/bin/ollama" serve >"$TOOLS/ollama.log" 2>&1 &
    OLLAMA_PID=$!
    trap 'kill "$OLLAMA_PID"' EXIT
    for _ in {1..100}; do
        ollama list >/dev/null 2>&1 && return
        sleep 0.2
    done
    echo "Ollama did not start; see $TOOLS/ollama.log" >&2
    return 1
}

quantize_smollm() {
    local work="$TOOLS/smollm" full_precision
    conda_tool llama 'llama.cpp=*=cpu*'
    pip_tool hub huggingface_hub
    "$TOOLS/hub/bin/hf" download HuggingFaceTB/SmolLM2-1.7B-Instruct --local-dir "$work/weights" \
        --include '*.safetensors' --include '*.json' --include '*.txt' --exclude '*/*'
    # llama.cpp's package cannot convert safetensors, so Ollama does that step.
    echo "FROM $work/weights" >"$work/Modelfile"
    ollama create smollm2-f16 -f "$work/Modelfile"
    full_precision=$(ollama show smollm2-f16 --modelfile | sed -n 's/^FROM //p')
    # Without the override, token ids differ from those of the model's own tokenizer.
    "$TOOLS/llama/bin/llama-quantize" --override-kv tokenizer.ggml.pre=str:smollm \
        "$full_precision" "$work/q8.gguf" Q8_0
    ollama rm smollm2-f16
    rm -r "$work/weights"
}

# The stock chat template has no tools, so this has one of its own. OLLAMA_THREADS leaves cores for other work.
create_smollm() {
    once smollm quantize_smollm
    cat >"$TOOLS/smollm/Modelfile" <<END
FROM $TOOLS/smollm/q8.gguf
PARAMETER stop <|im_end|>
PARAMETER num_ctx 8192
PARAMETER num_thread ${OLLAMA_THREADS:-$(nproc)}
TEMPLATE """$(<scripts/lib/smollm-template.txt)
"""
END
    ollama create smollm2 -f "$TOOLS/smollm/Modelfile" >/dev/null 2>&1
}
