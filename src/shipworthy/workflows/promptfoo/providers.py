"""A promptfoo provider as a target's options. Credentials are never copied."""

import re
from typing import Any
from urllib.parse import urlsplit

from shipworthy.formats.documents import observed
from shipworthy.transcripts.personal import kind_of_field
from shipworthy.workflows.promptfoo.config import FILE, Config, Lost, Node
from shipworthy.workflows.promptfoo.nunjucks import with_variables

Options = dict[str, Any]

_MODELS = {
    r"openai:responses:": "openai-responses:",
    r"openai:(chat:|(?!(completion|embedding|assistant|image|realtime|agents|codex)))": "openai:",
    r"anthropic:(messages:|(?!completion:|claude-agent))": "anthropic:",
    r"google:(?!live:|image:)": "google:",
    r"bedrock:(converse:|(?!kb:|agents:|embeddings?:))": "bedrock:",
}
_COMPATIBLE = {
    "ollama:chat:": ("http://localhost:11434/v1", None),
    "openrouter:": ("https://openrouter.ai/api/v1", "${OPENROUTER_API_KEY}"),
    "groq:": ("https://api.groq.com/openai/v1", "${GROQ_API_KEY}"),
}
_PARAMS = (
    *("temperature", "top_p", "max_tokens", "max_completion_tokens", "seed", "stop"),
    *("presence_penalty", "frequency_penalty", "response_format", "reasoning_effort"),
)
_HTTP = ("url", "method", "headers", "body", "transformResponse", "responseParser")


def identity(node: Node) -> tuple[str, Node]:
    """A provider's id and its settings, however it is written."""
    match node.value:
        case str(name):
            return name, node._replace(value={})
        case {"id": str(name)}:
            return name, node
        case dict(named) if len(named) == 1:
            return next((name, node.get(name)) for name in named)
    raise Lost("A provider has no `id`")


def model_target(name: str, settings: Node, config: Config) -> Options | None:
    target: Options = {}
    for pattern, ours in _MODELS.items():
        if not target and (found := re.match(pattern, name)):
            target = {"model": ours + name[found.end() :]}
    for prefix, (url, key) in _COMPATIBLE.items():
        if name.startswith(prefix):
            target = observed(model=f"openai:{name[len(prefix) :]}", base_url=url, api_key=key)
    if not target:
        return None
    given = settings.mapping
    for key, node in settings.others((*_PARAMS, "apiBaseUrl", "apiKey", "apiKeyEnvar", "headers")):
        config.lose(node, f"The provider's setting `{key}` has no counterpart")
    if given.get("apiKeyEnvar"):
        target["api_key"] = f"${{{given['apiKeyEnvar']}}}"
    if given.get("apiKey"):
        target["api_key"] = _credential(settings.get("apiKey"), "API_KEY", config)
    params = {key: given[key] for key in _PARAMS if key in given}
    if target["model"].startswith("openai:") and not re.search(r":(gpt-5|o\d)", target["model"]):
        params.setdefault("temperature", 0)  # promptfoo's default; ours is the provider's
    return target | observed(
        base_url=given.get("apiBaseUrl") and _url(given["apiBaseUrl"]),
        headers=_headers(settings, config),
        params={key: _schema(value, config) for key, value in params.items()} or None,
    )


def http_target(name: str, settings: Node, config: Config) -> Options:
    given = settings.mapping
    for key, node in settings.others(_HTTP):
        config.lose(node, f"The provider's setting `{key}` has no counterpart")
    parser = given.get("transformResponse") or given.get("responseParser") or "json"
    if not (path := re.fullmatch(r"(?:json|text)((?:\.\w+|\[\d+\])*)", str(parser).strip())):
        raise Lost("`transformResponse` is not a plain path. Map the response with `fields`")
    return observed(
        http=_url(given.get("url", name)),
        method=str(given.get("method", "GET")).upper(),
        headers=_headers(settings, config),
        body=_body(settings.get("body"), config),
        fields={"output": path[1].lstrip(".")} if path[1] else None,
    )


def _url(url: Any) -> str:
    try:
        parts = urlsplit(str(url))
    except ValueError:
        raise Lost("The provider's URL is not valid") from None
    names = re.findall(r"([^&=]+)=(?!\{\{)", parts.query)
    if "@" in parts.netloc or any(map(_is_credential, names)):
        raise Lost("The provider's URL holds a credential, which is not copied")
    return str(_request(str(url)))


def _request(text: str) -> str:
    """`{{ prompt }}` is the case's input, and any other variable is in its context."""

    def moved(found: re.Match[str]) -> str:
        return "{{ input" if found[1] == "prompt" else f"{{{{ context.vars.{found[1]}"

    return re.sub(r"\{\{\s*(\w+)", moved, with_variables(text))


def _body(node: Node, config: Config) -> Any:
    if isinstance(node.value, dict):
        return {key: _field(key, node.get(key), config) for key in node.value}
    if isinstance(node.value, list):
        return [_body(item, config) for item in node.items()]
    return _request(node.value) if isinstance(node.value, str) else node.value


def _field(key: str, node: Node, config: Config) -> Any:
    if isinstance(node.value, str) and _is_credential(key):
        return _credential(node, re.sub(r"\W", "_", key).upper(), config)
    return _body(node, config)


def _headers(settings: Node, config: Config) -> Options | None:
    headers = settings.get("headers")
    return {key: str(_field(key, headers.get(key), config)) for key in headers.mapping} or None


def _is_credential(name: str) -> bool:
    return kind_of_field(name) == "SECRET" or bool(re.search(r"(?i)(^|[-_])(key|auth)$", name))


def _credential(node: Node, variable: str, config: Config) -> str:
    if "{{" in str(node.value):
        return _request(str(node.value))
    config.lose(node, f"A credential is not copied. Put it in the variable {variable}")
    return f"${{{variable}}}"


def _schema(value: Any, config: Config) -> Any:
    return config.content(value) if str(value).startswith(FILE) else value


def without_credentials(settings: Node, config: Config) -> Options:
    kept = {}
    for key, value in settings.mapping.items():
        if _is_credential(key) or "{{" in str(value):
            reason = f"The provider's setting `{key[:40]}` is a credential or a template"
            config.lose(settings.get(key), f"{reason}, and is not copied")
        else:
            is_mapping = isinstance(value, dict)
            kept[key] = without_credentials(settings.get(key), config) if is_mapping else value
    return kept
