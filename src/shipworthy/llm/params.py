"""A model's `params` under the names that pydantic-ai has for them. Quick to import, for `lint`."""

import re
from collections.abc import Container
from typing import Any

from shipworthy.core.errors import FieldError, did_you_mean

_SPELLINGS = {
    "stop": "stop_sequences",
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
}
_OWN_SPELLINGS = {
    "google": {
        "reasoning_effort": "thinking",
        "safety_settings": "google_safety_settings",
        "thinking_config": "google_thinking_config",
        "cached_content": "google_cached_content",
        "labels": "google_labels",
        "media_resolution": "google_video_resolution",
    },
    "bedrock": {
        "guardrail_config": "bedrock_guardrail_config",
        "performance_config": "bedrock_performance_configuration",
        "request_metadata": "bedrock_request_metadata",
        "prompt_variables": "bedrock_prompt_variables",
        "additional_model_request_fields": "bedrock_additional_model_requests_fields",
    },
}
_GOOGLE = (
    *("max_tokens", "temperature", "top_p", "top_k", "seed", "stop_sequences", "tool_choice"),
    *("presence_penalty", "frequency_penalty", "thinking", "thinking_summary", "service_tier"),
    *("cache", "citations"),
)
"""With the names that start with `google_`, all that reaches Gemini: it takes no raw fields."""
OF_THE_CLIENT = (
    "timeout",
    "request_timeout",
    "first_event_timeout",
    "max_retries",
    "extra_headers",
)
"""Settings that are no part of a request's body."""


def check_params(provider: str, params: dict[str, Any]) -> None:
    """Raise `FieldError` for what is known not to be sent without asking the provider's SDK."""
    if own := sorted(params.keys() & {"model", "messages", "stream"}):
        raise FieldError("params", f"`{own[0]}` is set by the target's own options")
    if provider == "openai":
        return
    for name in ("extra_body", "extra_headers"):
        if not isinstance(params.get(name) or {}, dict):
            raise FieldError("params", f"`{name}` must be a mapping")
    maker, given_as = provider.partition("-")[0], dict[str, str]()
    for given in params:
        name = _name(maker, given)
        if given_as.setdefault(name, given) != given:
            raise FieldError("params", f"`{given_as[name]}` and `{given}` are one setting")
        sent = name in (*_GOOGLE, *OF_THE_CLIENT) or name.startswith("google_")
        if maker == "google" and not sent:
            raise FieldError(
                "params",
                f"`{given}` cannot be sent to a `{provider}:` model. `openai:` with Gemini's "
                "`base_url` sends any setting. " + did_you_mean(given, _GOOGLE),
            )


def model_settings(provider: str, params: dict[str, Any], known: Container[str]) -> dict[str, Any]:
    """What pydantic-ai does not know goes into the request as it was written."""
    maker = provider.partition("-")[0]
    settings: dict[str, Any] = {}
    raw: dict[str, Any] = {}
    for given, value in params.items():
        name = _name(maker, given)
        if value is None:
            continue
        if name == "stop_sequences" and isinstance(value, str):
            value = [value]
        if given == "reasoning_effort" and name == "thinking" and value == "none":
            value = False
        native = name in ("thinking", "tool_choice") and isinstance(value, dict)
        if not native and (name in known or name.startswith(f"{maker}_")):
            settings[name] = value
        else:
            raw[given] = value
    if raw:
        body = "bedrock_additional_model_requests_fields" if provider == "bedrock" else "extra_body"
        settings[body] = settings.get(body, {}) | raw
    return settings


def _name(maker: str, given: str) -> str:
    name = re.sub(r"(?<=[a-z])[A-Z]", r"_\g<0>", given).lower()
    return _OWN_SPELLINGS.get(maker, {}).get(name) or _SPELLINGS.get(name, name)
