"""Set up and serve a small real model on loopback, for the slow tests.

    python scripts/local_model.py setup          # once; about 2 GB in .tools/
    python scripts/local_model.py serve [PORT]   # model `smol` at http://127.0.0.1:PORT/v1

It uses the `llama-server` on PATH, or else installs conda-forge's with micromamba.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1] / ".tools"
REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
WEIGHTS = TOOLS / "smollm2-360m.gguf"
CONVERTER_NEEDS = ["gguf", "huggingface_hub", "numpy", "safetensors"]


def server_program() -> str | None:
    return shutil.which("llama-server") or shutil.which("llama-server", path=TOOLS / "llama/bin")


def setup() -> None:
    TOOLS.mkdir(exist_ok=True)
    if not server_program():
        if not shutil.which("micromamba"):
            sys.exit("Put llama.cpp's llama-server, or micromamba to install it, on PATH.")
        create = ["micromamba", "create", "--yes", "--prefix", str(TOOLS / "llama")]
        subprocess.run([*create, "--channel", "conda-forge", "llama.cpp=*=cpu*"], check=True)
    if not WEIGHTS.exists():
        with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
            venv.create(scratch, with_pip=True)
            python = str(Path(scratch, "bin", "python"))
            subprocess.run([python, "-m", "pip", "install", "-q", *CONVERTER_NEEDS], check=True)
            subprocess.run([python, __file__, "convert", scratch], check=True)


def convert(scratch: str) -> None:
    """Write the published weights as 8-bit GGUF. llama.cpp's own converter needs torch."""
    import gguf
    import numpy as np
    from huggingface_hub import hf_hub_download
    from safetensors import deserialize

    source = Path(scratch, "model")
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        hf_hub_download(REPOSITORY, name, local_dir=source)
    config = json.loads((source / "config.json").read_bytes())
    unfinished = Path(scratch, WEIGHTS.name)
    writer = gguf.GGUFWriter(unfinished, "llama")
    for add, key in {
        writer.add_context_length: "max_position_embeddings",
        writer.add_block_count: "num_hidden_layers",
        writer.add_embedding_length: "hidden_size",
        writer.add_feed_forward_length: "intermediate_size",
        writer.add_head_count: "num_attention_heads",
        writer.add_head_count_kv: "num_key_value_heads",
        writer.add_layer_norm_rms_eps: "rms_norm_eps",
        writer.add_rope_freq_base: "rope_theta",
    }.items():
        add(config[key])
    _add_tokenizer(writer, source)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    # Rotary pairs are published as (i, i + half); llama.cpp reads them side by side.
    paired = np.arange(head_size).reshape(2, -1).T.ravel()
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for key, tensor in sorted(deserialize((source / "model.safetensors").read_bytes())):
        raw = np.frombuffer(tensor["data"], np.uint8)
        stored = gguf.GGMLQuantizationType[tensor["dtype"]]
        values = gguf.dequantize(raw, stored).reshape(tensor["shape"])
        if key.endswith(("q_proj.weight", "k_proj.weight")):
            values = values[np.arange(len(values)).reshape(-1, head_size)[:, paired].ravel()]
        name = names.get_name(key.removesuffix(".weight")) + ".weight"
        if values.ndim == 2:
            writer.add_tensor(name, gguf.quantize(values, eight_bit), raw_dtype=eight_bit)
        else:
            writer.add_tensor(name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(WEIGHTS)


def _add_tokenizer(writer, source: Path) -> None:
    import gguf

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    by_id = dict(sorted((number, text) for text, number in tokenizer["model"]["vocab"].items()))
    kinds = dict.fromkeys(by_id, gguf.TokenType.NORMAL)
    kinds |= {t["id"]: gguf.TokenType.CONTROL for t in tokenizer["added_tokens"] if t["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(list(by_id.values()))
    writer.add_token_types(list(kinds.values()))
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def serve(port: str = "8080") -> None:
    if not (program := server_program()) or not WEIGHTS.exists():
        sys.exit("Run `python scripts/local_model.py setup` first.")
    options = f"--alias smol --host 127.0.0.1 --port {int(port)} --ctx-size 4096 --parallel 1"
    arguments = [program, "--model", str(WEIGHTS), *options.split(), "--threads", "1", "--jinja"]
    os.execve(program, arguments, os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"})


if __name__ == "__main__":
    commands = {"setup": setup, "convert": convert, "serve": serve}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
