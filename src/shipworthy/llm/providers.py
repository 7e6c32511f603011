"""Every provider that does not speak the OpenAI chat protocol, through pydantic-ai."""

import asyncio
import inspect
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, cast

import httpx2
from pydantic_ai import direct, exceptions
from pydantic_ai import messages as parts
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from shipworthy.core.errors import Unavailable
from shipworthy.core.reply import Reply, Usage
from shipworthy.llm import failures
from shipworthy.llm.client import Client, Message, Settings, requested_calls
from shipworthy.llm.credentials import origin

_SPELLINGS = {"stop": "stop_sequences", "max_completion_tokens": "max_tokens"}


@asynccontextmanager
async def opened(settings: Settings) -> AsyncIterator[Client]:
    model, http = await asyncio.to_thread(_build, settings)
    async with http:
        yield _Provider(settings, model)


def _build(settings: Settings) -> tuple[Model, httpx2.AsyncClient]:
    """Slow: it imports the provider's SDK."""
    http = httpx2.AsyncClient(
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        timeout=httpx2.Timeout(None, connect=10),
        mounts={"all://localhost": None, "all://127.0.0.1": None},  # never through a proxy
    )
    try:
        provider = _provider(settings, http)
        model = infer_model(f"{settings.provider}:{settings.name}", lambda _: provider)
    except ImportError as error:
        raise failures.missing_extra(settings.provider, error) from None
    except Unavailable:
        raise
    except Exception as error:  # each SDK has its own for missing credentials
        named = re.findall(r"`([A-Z]+_[A-Z_]+)`", str(error))
        wanted = " and ".join(named) or "the provider's usual key and region variables"
        advice = f"Cannot set up `{settings.provider}:`. Set {wanted}, or give `api_key`."
        message = failures.describe(error)
        raise Unavailable(message, reason="missing_key", advice=advice, permanent=True) from None
    if settings.provider == "bedrock":  # boto3 has no `max_retries` setting
        hooks = provider.client.meta.events
        hooks.unregister("needs-retry.bedrock-runtime", unique_id="retry-config-bedrock-runtime")
    for resource in ("beta", "responses", "chat"):  # SDKs import these on first use
        getattr(getattr(provider.client, resource, None), "messages", None)
    return model, http


def _provider(settings: Settings, http: httpx2.AsyncClient) -> Provider[Any]:
    try:
        make: Callable[..., Provider[Any]] = infer_provider_class(settings.provider)
    except ValueError:
        advice = f"No provider is called `{settings.provider}`. Try `openai:` with `base_url`."
        raise Unavailable(reason="unknown_provider", advice=advice, permanent=True) from None
    accepted = inspect.signature(make).parameters
    address = "azure_endpoint" if "azure_endpoint" in accepted else "base_url"
    if settings.base_url and address not in accepted:
        advice = f"`{settings.provider}:` has a fixed address. Use `openai:` with `base_url`."
        raise Unavailable(reason="unknown_provider", advice=advice, permanent=True)
    # A local server needs no key, but its SDK insists on one. AWS has other credentials.
    keyless = settings.base_url and settings.provider in ("anthropic", "google")
    key = settings.api_key or ("none" if keyless else None)
    given = {"api_key": key, address: settings.base_url, "http_client": http}
    return make(**{name: value for name, value in given.items() if value and name in accepted})


class _Provider:
    def __init__(self, settings: Settings, model: Model) -> None:
        self._model, self._stream = model, settings.stream
        self._server = origin(settings.base_url) if settings.base_url else settings.provider
        self._settings = _model_settings(settings)
        tools = [
            ToolDefinition(
                name=tool["name"],
                description=tool.get("description"),
                parameters_json_schema=tool.get("parameters", {"type": "object", "properties": {}}),
                strict=tool.get("strict"),
            )
            for tool in settings.tools
        ]
        self._plain = ModelRequestParameters(function_tools=tools)

    async def complete(self, messages: list[Message], schema: dict[str, Any] | None) -> Reply:
        parameters = self._plain
        if schema is not None and self._model.profile.get("supports_json_schema_output"):
            wanted = OutputObjectDefinition(schema, name="answer", strict=True)
            parameters = replace(parameters, output_mode="native", output_object=wanted)
        history = _history(messages)
        try:
            response, ttft_ms = await self._request(history, parameters)
        except Exception as error:  # SDKs let their own errors through, too
            raise self._failure(error) from None
        if response.state != "complete" or response.finish_reason == "error":
            raise failures.broken(self._server, f"The response is {response.state}.")
        texts = (part.content for part in response.parts if isinstance(part, parts.TextPart))
        return Reply(
            "".join(texts) or (response.provider_details or {}).get("refusal") or "",
            tool_calls=requested_calls((call.tool_name, call.args) for call in response.tool_calls),
            usage=[_usage(response)],
            ttft_ms=ttft_ms,
            model=response.model_name,
        )

    async def _request(
        self, history: list[parts.ModelMessage], parameters: ModelRequestParameters
    ) -> tuple[parts.ModelResponse, float | None]:
        options: dict[str, Any] = {
            "model_settings": self._settings,
            "model_request_parameters": parameters,
            "instrument": False,  # else an application's tracing would record our judges
        }
        if not self._stream:
            return await direct.model_request(self._model, history, **options), None
        started, ttft_ms = time.perf_counter(), None
        async with direct.model_request_stream(self._model, history, **options) as stream:
            async for event in stream:
                if ttft_ms is None and _brings_text(event):
                    ttft_ms = (time.perf_counter() - started) * 1000
            return stream.get(), ttft_ms

    def _failure(self, error: Exception) -> Unavailable:
        server, message = self._server, failures.describe(error)
        match error:
            case exceptions.ModelQuotaExceededError():
                return failures.rejection(402, {}, message, server)
            case exceptions.ModelAuthenticationError():  # Google's comes as a 400
                return failures.rejection(401, {}, message, server)
            case exceptions.ModelHTTPError():
                status, headers = error.status_code, error.headers or {}
                failure = failures.rejection(status, headers, error.body, server)
                if error.retry_after is not None:
                    failure.retry_after = error.retry_after
                return failure
            case exceptions.ModelConnectionError() if error.phase in (None, "pool", "connect"):
                return failures.unreachable(server, error)
            case exceptions.ModelConnectionError() | httpx2.TransportError():
                return failures.broken(server, message)
            case exceptions.ModelRequestRejectedError() | exceptions.UserError():
                return failures.rejection(400, {}, message, server)
            case exceptions.UnexpectedModelBehavior():
                pass  # the server reported no error, so there is none to classify
            case exceptions.ModelAPIError():
                return failures.rejection(200, {}, error.body or message, server)
        kind = type(error).__name__
        if "Credentials" in kind:  # cloud SDKs look for them only at the first request
            advice = f"Found no credentials for {server}. Sign in, or give `api_key`."
            return Unavailable(message, reason="missing_key", advice=advice, permanent=True)
        advice = f"Asking {server} raised {kind}. See `shipworthy show CASE`."
        return Unavailable(message, reason="bad_response", advice=advice)


def _model_settings(settings: Settings) -> ModelSettings:
    """pydantic-ai drops a setting that it does not know, so those go into the body instead."""
    known: dict[str, Any] = {} if settings.provider == "bedrock" else {"max_retries": 0}
    own_prefix = settings.provider.partition("-")[0] + "_"
    for given, value in settings.params.items():
        name = _SPELLINGS.get(given, given)
        if name == "stop_sequences" and isinstance(value, str):
            value = [value]
        native = name == "thinking" and isinstance(value, dict)
        if not native and (name in ModelSettings.__annotations__ or name.startswith(own_prefix)):
            known[name] = value
        else:
            known["extra_body"] = {**known.get("extra_body", {}), name: value}
    headers = settings.headers
    if settings.provider == "anthropic" and known.keys() & {"temperature", "top_p", "top_k"}:
        headers = {"anthropic-version": "2023-06-01", **headers}  # later versions drop these
    if headers:
        known["extra_headers"] = headers
    return cast(ModelSettings, known)


def _history(messages: list[Message]) -> list[parts.ModelMessage]:
    history: list[parts.ModelMessage] = []
    for message in messages:
        role, content = message["role"], message["content"]
        if message.get("tool_calls") or role == "tool" or not isinstance(content, str):
            advice = "Images and earlier tool calls reach only `openai:` models. Use that protocol."
            raise Unavailable(reason="unsupported_message", advice=advice)
        if role == "assistant":
            history.append(parts.ModelResponse([parts.TextPart(content)]))
        elif role in ("system", "developer"):
            history.append(parts.ModelRequest([parts.SystemPromptPart(content)]))
        else:
            history.append(parts.ModelRequest([parts.UserPromptPart(content)]))
    return history


def _brings_text(event: object) -> bool:
    match event:
        case parts.PartStartEvent(part=parts.TextPart(content=text)):
            return bool(text)
        case parts.PartDeltaEvent(delta=parts.TextPartDelta(content_delta=text)):
            return bool(text)
    return False


def _usage(response: parts.ModelResponse) -> Usage:
    counts = response.usage
    if not counts.input_tokens:  # pydantic-ai gives zeros where the server gave nothing
        return Usage()
    return Usage(
        input_tokens=counts.input_tokens,
        output_tokens=counts.output_tokens,
        cached_tokens=counts.cache_read_tokens,
        cache_write_tokens=counts.cache_write_tokens,
        reasoning_tokens=counts.output_reasoning_tokens,
    )
