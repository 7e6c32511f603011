"""Every provider that does not speak the OpenAI chat protocol, through pydantic-ai."""

import asyncio
import inspect
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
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

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FILTERED, Unavailable
from shipworthy.core.reply import Reply, Usage
from shipworthy.formats.usage import read_cost, reconciled
from shipworthy.llm import failures
from shipworthy.llm.client import Arrivals, Client, Message, Settings, requested_calls
from shipworthy.llm.credentials import origin
from shipworthy.llm.params import OF_THE_CLIENT, model_settings

_USUAL_TAGS = (("<think>", "</think>"), ("<thinking>", "</thinking>"))
_NO_TAGS = ("<\0>", "</\0>")


class _Rehearsal:
    """While it is on, a request is noted and stopped before it leaves."""

    def __init__(self) -> None:
        self.can_stop = self.is_on = False
        self.body: object = None

    async def on_httpx(self, request: httpx2.Request) -> None:
        if self.is_on:
            self._stop((request.url, await request.aread(), request.headers.get("anthropic-beta")))

    def on_boto(self, params: dict[str, Any], **_: object) -> None:
        if self.is_on:
            self._stop((params["url"], params["body"]))

    def _stop(self, body: object) -> None:
        self.body = body
        raise InterruptedError


@asynccontextmanager
async def opened(settings: Settings) -> AsyncIterator[Client]:
    rehearsal = _Rehearsal()
    model, http = await asyncio.to_thread(_build, settings, rehearsal)
    async with http:
        await _require_sent(settings, model, rehearsal)
        yield _Provider(settings, model)


async def _require_sent(settings: Settings, model: Model, rehearsal: _Rehearsal) -> None:
    """pydantic-ai drops settings by model and by what else is set, mostly without a word.

    So build the request with and without each one, and see that it makes a difference.
    """

    async def request(params: dict[str, Any]) -> object:
        rehearsal.body = None
        client = _Provider(settings._replace(params=params), model)
        with suppress(Unavailable):
            await client.complete([{"role": "user", "content": "?"}], None)
        return rehearsal.body

    rehearsal.is_on = True
    for name, value in settings.params.items():
        meant = model_settings(settings.provider, {name: value}, ModelSettings.__annotations__)
        # These may equal what is sent without them.
        if value is False or value == "auto" or meant.keys() <= {"max_tokens", *OF_THE_CLIENT}:
            continue
        if rehearsal.can_stop:
            others = {key: each for key, each in settings.params.items() if key != name}
            whole = await request(settings.params)
            dropped = whole is not None and whole == await request(others)
        else:
            dropped = not meant.keys().isdisjoint(model.unsupported_settings)
        if dropped:
            advice = (
                f"`params.{name}` would not reach `{settings.provider}:{settings.name}`, which "
                "does not take it, or not beside the other `params`. Remove it."
            )
            raise Unavailable(reason="param_not_sent", advice=advice, permanent=True)
    rehearsal.is_on = False


def _build(settings: Settings, rehearsal: _Rehearsal) -> tuple[Model, httpx2.AsyncClient]:
    """Slow: it imports the provider's SDK."""
    http = httpx2.AsyncClient(
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        timeout=httpx2.Timeout(None, connect=10),
        mounts={"all://localhost": None, "all://127.0.0.1": None},  # never through a proxy
        event_hooks={"request": [rehearsal.on_httpx]},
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
        hooks.register("before-call.bedrock-runtime", rehearsal.on_boto)
    takes_http = "http_client" in inspect.signature(type(provider)).parameters
    rehearsal.can_stop = takes_http or settings.provider == "bedrock"
    model.profile = _profile(settings.provider, model)
    for resource in ("beta", "responses", "chat"):  # SDKs import these on first use
        getattr(getattr(provider.client, resource, None), "messages", None)
    return model, http


def _profile(provider: str, model: Model) -> Any:
    """Have pydantic-ai read the chat protocol as `llm.chat` does."""
    profile: dict[str, Any] = {
        **model.profile,
        "openai_chat_completion_tokens_omit_reasoning": True,  # only if the total has more
        "openai_chat_streaming_requires_finish_reason": provider != "ollama",  # it may give none
    }
    # Its own reading of these tags grades reasoning that was cut off, and cuts out a mention.
    if profile.get("thinking_tags", _USUAL_TAGS[0]) in _USUAL_TAGS:
        profile["thinking_tags"] = _NO_TAGS
    return profile


def _key(settings: Settings) -> str | None:
    """An SDK insists on a key, and takes one from the environment unless it is given another."""
    if settings.api_key:
        return settings.api_key
    withheld = settings.api_key == ""
    if settings.provider.startswith("bedrock"):  # without a key it signs, which discloses none
        return "none" if withheld and "AWS_BEARER_TOKEN_BEDROCK" in os.environ else None
    may_be_local = (
        settings.provider.startswith(("anthropic", "openai")) or settings.provider == "google"
    )
    return "none" if withheld or (settings.base_url and may_be_local) else None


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
    given = {"api_key": _key(settings), address: settings.base_url, "http_client": http}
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
        history, arrivals = _history(messages), Arrivals()
        try:
            response = await self._request(history, parameters, arrivals)
        except Exception as error:  # SDKs let their own errors through, too
            raise self._failure(error) from None
        details = response.provider_details or {}
        texts = (part.content for part in response.parts if isinstance(part, parts.TextPart))
        text = "".join(texts) or details.get("refusal") or ""
        if not text and _was_moderated(response):
            raise Unavailable(to_text(details), reason=FILTERED)
        if response.state != "complete" or response.finish_reason == "error":
            raise failures.broken(self._server, f"The response is {response.state}.")
        if not (response.parts or response.finish_reason or details.get("finish_reason")):
            raise failures.unreadable(self._server, "The response holds no message.")
        reply = arrivals.reply(text, cut=response.finish_reason == "length")
        reply.tool_calls = requested_calls((c.tool_name, c.args) for c in response.tool_calls)
        reply.usage, reply.model = [_usage(response)], response.model_name
        reply.cost_usd = read_cost([details | {"cost_details": details}])  # they come flattened
        return reply

    async def _request(
        self,
        history: list[parts.ModelMessage],
        parameters: ModelRequestParameters,
        arrivals: Arrivals,
    ) -> parts.ModelResponse:
        options: dict[str, Any] = {
            "model_settings": self._settings,
            "model_request_parameters": parameters,
            "instrument": False,  # else an application's tracing would record our judges
        }
        if not self._stream:
            return await direct.model_request(self._model, history, **options)
        async with direct.model_request_stream(self._model, history, **options) as stream:
            async for event in stream:
                arrivals.add(_text_in(event))
            return stream.get()

    def _failure(self, error: Exception) -> Unavailable:
        server, message = self._server, failures.describe(error)
        if isinstance(error, exceptions.ModelAPIError):  # OpenRouter's moderation comes as a 403
            failure = failures.rejection(getattr(error, "status_code", 200), {}, error.body, server)
            if failure.reason == FILTERED:
                return failure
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
    known = model_settings(settings.provider, settings.params, ModelSettings.__annotations__)
    if settings.provider != "bedrock":
        known.setdefault("max_retries", 0)
    headers = settings.headers
    if settings.provider == "anthropic" and known.keys() & {"temperature", "top_p", "top_k"}:
        headers = {"anthropic-version": "2023-06-01", **headers}  # later versions drop these
    if headers:
        known["extra_headers"] = known.get("extra_headers", {}) | headers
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


def _text_in(event: object) -> str:
    match event:
        case parts.PartStartEvent(part=parts.TextPart(content=text)):
            return text
        case parts.PartDeltaEvent(delta=parts.TextPartDelta(content_delta=text)):
            return text
    return ""


def _was_moderated(response: parts.ModelResponse) -> bool:
    """Whether a filter stopped the prompt, and not an answer that the model had begun."""
    details = response.provider_details or {}
    blocked = "block_reason" in details or details.get("finish_reason") == "refusal"
    unread = not (response.usage.input_tokens or response.provider_response_id)
    return response.finish_reason == "content_filter" and (blocked or unread)


def _usage(response: parts.ModelResponse) -> Usage:
    counts = response.usage
    if not counts.input_tokens:  # pydantic-ai gives zeros where the server gave nothing
        return Usage()
    usage = Usage(
        input_tokens=counts.input_tokens,
        output_tokens=counts.output_tokens,
        cached_tokens=counts.cache_read_tokens,
        cache_write_tokens=counts.cache_write_tokens,
        reasoning_tokens=counts.output_reasoning_tokens,
    )
    return reconciled(usage, None)
