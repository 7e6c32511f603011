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
            advice = "A local model needs: pip install onnxruntime tokenizers huggingface-hub"
            raise Unavailable(reason="missing_extra", advice=advice) from None
        try:
            weights, tokenizer = model_files(folder)
            onnxruntime.disable_telemetry_events()
            self._model = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
            whole = Tokenizer.from_file(str(tokenizer))
            whole.padding = whole.truncation = None
            self._tokenizer = whole.compile()
            pooling = json.loads(path.read_bytes()) if (path := folder / _POOLING).exists() else {}
        except Exception as error:  # both libraries raise bare exceptions
            advice = f"Cannot load `{source}`. It needs a whole model.onnx and tokenizer.json."
            raise Unavailable(str(error), reason="model_unavailable", advice=advice) from None
        # The special tokens that the model expects around a text, such as [CLS] and [SEP].
        wrapped, bare = list(self._tokenizer.encode("a").ids), self._tokens("a")
        start = wrapped.index(bare[0])
        self._before, self._after = wrapped[:start], wrapped[start + len(bare) :]
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        self._inputs = [each.name for each in self._model.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        return _unit(np.stack([self._text(text) for text in texts]))

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _text(self, text: str) -> Any:
        tokens = self._tokens(text)
        windows = [tokens[start : start + _WINDOW] for start in range(0, len(tokens) or 1, _WINDOW)]
        return sum(self._window(window) * (len(window) or 1) for window in windows)

    def _window(self, tokens: list[int]) -> Any:
        ids = np.array([self._before + tokens + self._after], dtype=np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {name: offered[name] for name in self._inputs}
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
