"""Texts as vectors, from an OpenAI-protocol endpoint or a local ONNX model. Slow to import."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shipworthy.core.errors import Unavailable

Vectors: TypeAlias = NDArray[np.float32]
"""One row of length 1 for each text."""

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_WINDOW = 256
"""Tokens read at once. A longer text is the mean of its windows, so that its end counts too."""


def read_vectors(answer: Any, count: int) -> Vectors:
    """The vectors in an endpoint's answer. Raises `ValueError` unless there is one a text."""
    try:
        items = sorted(answer["data"], key=lambda item: item.get("index") or 0)
        rows = np.array([item["embedding"] for item in items], dtype=np.float32)
    except (KeyError, TypeError, AttributeError):
        raise ValueError("The response holds no embeddings.") from None
    if rows.ndim != 2 or len(rows) != count:
        raise ValueError(f"The response does not hold {count} vectors.")
    return _unit(rows)


def model_files(folder: Path) -> list[Path]:
    """The weights and the tokenizer in a model's folder; nothing if either is absent."""
    weights = [folder / name for name in _MODEL_FILES if (folder / name).is_file()]
    tokenizer = folder / "tokenizer.json"
    return [weights[0], tokenizer] if weights and tokenizer.is_file() else []


class LocalModel:
    def __init__(self, source: Path | str) -> None:
        """Load a folder, or a model by its Hugging Face name. Raises `Unavailable`."""
        try:
            import onnxruntime
            from tokenizers import Tokenizer

            folder = source if isinstance(source, Path) else _download(source)
        except ImportError:
            advice = "A local embedding model needs: pip install 'shipworthy[embeddings]'"
            raise Unavailable(reason="missing_extra", advice=advice) from None
        try:
            weights, tokenizer = model_files(folder)
            onnxruntime.disable_telemetry_events()
            self._model = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            pooling = json.loads(path.read_bytes()) if (path := folder / _POOLING).exists() else {}
        except Exception as error:  # both libraries raise bare exceptions
            advice = f"Cannot load `{source}`. It needs a whole model.onnx and tokenizer.json."
            raise Unavailable(str(error), reason="model_unavailable", advice=advice) from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_WINDOW)
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        self._inputs = [each.name for each in self._model.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        return _unit(np.stack([self._text(text) for text in texts]))

    def _text(self, text: str) -> Any:
        first = self._tokenizer.encode(text)
        return sum(self._window(window) * len(window) for window in (first, *first.overflowing))

    def _window(self, tokens: Any) -> Any:
        offered = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {name: np.array([offered[name]], dtype=np.int64) for name in self._inputs}
        states = self._model.run(None, inputs)[0][0]
        if states.ndim == 1:  # the model pools by itself
            return states
        return states[0] if self._first_token else states.mean(axis=0)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        wanted = [*_MODEL_FILES, "tokenizer.json", _POOLING]
        return Path(snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # its HTTP client's errors share no base with its own
        advice = f"Cannot fetch `{name}` from Hugging Face. Check the name, or give a folder."
        raise Unavailable(str(error), reason="model_unavailable", advice=advice) from None


def _unit(rows: Any) -> Vectors:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("An embedding is zero or not finite.")
    return np.asarray(rows / lengths, dtype=np.float32)
