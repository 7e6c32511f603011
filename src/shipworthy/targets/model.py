"""A model behind a provider's API, as the application or as a judge."""

import asyncio
import importlib
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated, Any

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FILTERED, ApplicationError, FieldError, Unavailable
from shipworthy.core.options import doc
from shipworthy.core.reply import Reply, Request
from shipworthy.formats.folder import Folder
from shipworthy.formats.templates import names_in
from shipworthy.llm import credentials
from shipworthy.llm.client import Client, Message, Settings
from shipworthy.llm.failures import REJECTED, missing_extra
from shipworthy.llm.params import check_params
from shipworthy.targets.base import Target, request_template

if TYPE_CHECKING:
    from shipworthy.targets.session import Session


class ModelTarget(Target, kw_only=True):
    """A model at a provider or on your own server. Its failures are missing evidence:
    `missing_key`, `missing_extra`, `unset_variable`, `http_401`, `http_404`, `quota_exhausted`,
    `rate_limited`, `provider_error`, `cannot_connect`, `cut_stream`, `request_rejected`,
    `param_not_sent`. A prompt that the provider's moderation turns down is `content_filtered`."""

    key = "model"
    provider = True

    model: Annotated[
        str,
        doc(
            "`PROVIDER:NAME`. `openai:` is the chat protocol, at any `base_url`. The others, such "
            "as `anthropic:`, `openai-responses:`, `google:` and `bedrock:`, need pydantic-ai."
        ),
    ]
    base_url: Annotated[str | None, doc("Where the API is. Default: the provider's.")] = None
    api_key: Annotated[
        str | None,
        doc(
            "Default: the provider's usual variable, unless `base_url` or `headers` hold another "
            "key. Optional with `base_url`."
        ),
    ] = None
    headers: Annotated[dict[str, str], doc("Further HTTP headers, such as a gateway's.")] = {}
    system: Annotated[str | None, doc("The system message, a template.")] = None
    prompt: Annotated[
        str | None,
        doc("The user message, a template. Default: the input, which may be a list of messages."),
    ] = None
    params: Annotated[
        dict[str, Any],
        doc("Settings such as `temperature`. None is sent unless given here, and none is dropped."),
    ] = {}
    stream: Annotated[bool, doc("Stream the answer, which measures `ttft_ms`.")] = False
    tools: Annotated[
        list[dict[str, Any]],
        doc("Tools to offer: `name`, `description`, `parameters`. Calls are recorded, not run."),
    ] = []

    def prepare(self, folder: Folder) -> None:
        provider, _, name = self.model.partition(":")
        if not (provider and name) and "${" not in self.model:
            raise FieldError("model", f"name the provider too, as in `openai:{provider or name}`")
        if self.base_url is not None:
            credentials.check_url(self.base_url, "base_url")
        credentials.check_headers(self.base_url, self.headers)
        check_params(provider, self.params)
        if not all(isinstance(_unwrapped(tool).get("name"), str) for tool in self.tools):
            raise FieldError("tools", "each tool needs a `name`")
        self._system = request_template(self.system, "system")
        self._prompt = request_template(self.prompt, "prompt")

    def reads(self) -> set[str]:
        return names_in([self.system, self.prompt])

    def identity(self) -> object:
        url = self.base_url_in_use()
        return self.settings() | {
            "base_url": url and credentials.without_secrets(url),
            "headers": credentials.without_credentials(self.headers),
            "api_key": None,
        }

    def secrets(self) -> list[str]:
        # An SDK may take its key from a variable that only it knows, such as GEMINI_API_KEY.
        endings = ("_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SESSION_TOKEN")
        usual = (value for name, value in os.environ.items() if name.endswith(endings))
        return credentials.secrets_in(self.base_url_in_use(), self.headers, self.api_key, *usual)

    @asynccontextmanager
    async def opened(self, session: "Session") -> AsyncIterator[None]:
        credentials.require_set(self.model, self.base_url, self.api_key, *self.headers.values())
        provider, _, name = self.model.partition(":")
        headers = {key: credentials.header_text(value) for key, value in self.headers.items()}
        settings = Settings(
            provider=provider,
            name=name,
            base_url=self.base_url_in_use(),
            api_key=self.api_key_in_use(),
            headers=headers,
            params=self.params,
            stream=self.stream,
            tools=[_unwrapped(tool) for tool in self.tools],
        )
        # In a thread, because a judge opens while calls to the application are being timed.
        module = "shipworthy.llm.chat" if provider == "openai" else "shipworthy.llm.providers"
        try:
            protocol = await asyncio.to_thread(importlib.import_module, module)
        except ImportError as error:
            raise missing_extra(provider, error) from None
        async with protocol.opened(settings) as client:
            await asyncio.to_thread(session.prices.warm, self.model)
            self._client: Client = client
            self._prices = session.prices
            self._takes_schema = True
            yield

    async def call(self, request: Request) -> Reply:
        try:
            reply = await self._complete(self._messages(request), request.schema)
        except Unavailable as error:
            if error.reason == FILTERED:  # asking again would give the same, as it does a user
                raise ApplicationError(str(error), reason=FILTERED) from None
            raise
        for usage in reply.usage or ():
            usage.model = self._prices.billed_as(self.model, reply.model)
        reply.model_calls = 1
        return self.reader.reply(reply)

    async def _complete(self, messages: list[Message], schema: dict[str, Any] | None) -> Reply:
        if schema is None or not self._takes_schema:
            return await self._client.complete(messages, None)
        try:
            return await self._client.complete(messages, schema)
        except Unavailable as error:
            if error.reason != REJECTED:
                raise
        started = time.perf_counter()
        reply = await self._client.complete(messages, None)
        reply.latency_ms = (time.perf_counter() - started) * 1000
        self._takes_schema = False
        return reply

    def _messages(self, request: Request) -> list[Message]:
        messages: list[Message] = []
        if self.system is not None:
            messages.append({"role": "system", "content": to_text(self._system(request))})
        if isinstance(request.context, dict) and (turns := request.context.get("prior_turns")):
            if isinstance(turns, list):
                turns = [{"role": "user", "content": t} if isinstance(t, str) else t for t in turns]
            if not _is_conversation(turns):
                advice = "Write `context.prior_turns` as a list of `{role, content}`."
                raise Unavailable(reason="bad_prior_turns", advice=advice)
            messages += map(_message, turns)
        asked = request.input if self.prompt is None else self._prompt(request)
        turns = asked if _is_conversation(asked) else [{"role": "user", "content": asked}]
        return [*messages, *map(_message, turns)]

    def base_url_in_use(self) -> str | None:
        return self.base_url or self._variable("BASE_URL")

    def api_key_in_use(self) -> str | None:
        """Empty where another key was written for the host: the usual one must not get there."""
        if key := credentials.header_text(self.api_key or ""):
            return key
        url = self.base_url_in_use()
        if url and (self.api_key is not None or credentials.carries_key(url, self.headers)):
            return ""
        return credentials.header_text(self._variable("API_KEY") or "") or None

    def _variable(self, suffix: str) -> str | None:
        maker = self.model.partition(":")[0].removesuffix("-responses").removesuffix("-chat")
        return os.environ.get(f"{maker.upper()}_{suffix}") or None


def _unwrapped(tool: dict[str, Any]) -> dict[str, Any]:
    """A tool without the wrapper that OpenAI's own form puts around it."""
    if isinstance(function := tool.get("function"), dict):
        return function
    return {key: value for key, value in tool.items() if key != "type"}


def _is_conversation(value: Any) -> bool:
    return _all_have(value, "role") and all("content" in m or "tool_calls" in m for m in value)


def _all_have(value: Any, key: str) -> bool:
    if not value or not isinstance(value, list):
        return False
    return all(isinstance(item, dict) and key in item for item in value)


def _message(turn: Message) -> Message:
    """Content stays a list only if it is made of typed parts, such as text and images."""
    content: Any = turn.get("content")
    if _all_have(content, "type") and all(str(part["type"]) in part for part in content):
        return turn
    return {**turn, "content": to_text(content)}
