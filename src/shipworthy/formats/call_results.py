"""Whether a tool call succeeded. Every reply's calls pass through here, however they were read."""

import re
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.core.reply import ToolCall
from shipworthy.formats.error_forms import filled_fields, is_error, reports_failure
from shipworthy.formats.json import unpacked
from shipworthy.formats.messages import kind_of, text_of
from shipworthy.formats.patterns import compile_pattern, search

# What agent SDKs hand the model in a result's place. OpenAI's messages have no flag for it.
_is_sdk_failure = re.compile(
    r"""(?xs) An\ error\ occurred | Error\ (?: executing|invoking|running|calling|in )\b
    | Tool\ execution\ (?: failed | was\ not\ approved | rejected | cancelled )
    | Tool\ '[^']+'\ (?: timed\ out | not\ found ) | The\ tool\ call\ was\ denied
    | MCP\ error | <tool_use_error> | Encountered\ error | Execution\ failed
    | .*\n \s? (?: Fix\ the\ errors\ and\ try\ again | Please\ fix\ your\ mistakes )\.$"""
).match
_sounds_negative = re.compile(
    r"""(?xi) \W* (?: \w+\W+ ){0,6}?
    \b (?: fail(?:ed|ure)? | denied | rejected | error | invalid | incorrect | wrong | mismatch
         | un(?:authori[sz]ed|verified|able|available) | forbidden | time(?:d\ )?out
         | cannot | not | no\ (?:such|match) | false ) \b | \W* no \W* $"""
).match
_NOTHING: tuple[object, ...] = (None, "", "None", "null", "undefined", {}, [])
_is_verdict = re.compile(
    r"verified|valid|authori[sz]ed|authenticated|approved|allowed|match"
).search
_INNER = ("status", "result", "outcome", "data")
_LONGEST_VERDICT = 200
"""A longer text is a document that the tool found, whatever its first words are."""


def succeeded(call: ToolCall, tool_error: str | None) -> bool | None:
    """None where that cannot be told: there is no result, or it reads like a no.

    `tool_error` replaces the known error texts. If it is empty, results are not read for errors.
    """
    if call.ok is False:
        return False
    if (result := result_data(call.result)) in _NOTHING:
        return call.ok
    if tool_error == "":
        return True
    if tool_error and search(compile_pattern(tool_error), to_text(call.result)):
        return False
    # A wrapper, such as MCP's, has its own flag.
    if any(_is_failure(part, tool_error is None) for part in (unpacked(call.result), result)):
        return False
    return None if _may_be_a_no(result) else True


def result_data(result: Any) -> Any:
    """What the tool returned: parsed, and without the wrapping of MCP or of content blocks."""
    match result := unpacked(result):
        case {"structuredContent": dict(data)} | {"structured_content": dict(data)}:
            return data
        case {"content": [{"type": "text"}, *_] as blocks} | ([{"type": "text"}, *_] as blocks):
            if all(kind_of(block) == "text" for block in blocks):
                return unpacked(text_of(blocks))
        case {"type": "text", "text": str(text)}:
            return unpacked(text)
    return result.strip() if isinstance(result, str) else result


def _is_failure(result: Any, read_text: bool) -> bool:
    if isinstance(result, str):
        return read_text and (is_error(result) or _is_sdk_failure(result) is not None)
    if isinstance(result, dict):
        fields = filled_fields(result)
        if False in (fields.get("success"), fields.get("ok")) or fields.get("status") == "error":
            return True
    return is_error(result)


def _may_be_a_no(result: Any) -> bool:
    """`{"verified": false}` is a no, and `{"blocked": false}` a yes. Only an `ok` rule can say."""
    if isinstance(result, str):
        words = result.replace("_", " ").replace("n't", " not")
        return len(result) <= _LONGEST_VERDICT and _sounds_negative(words) is not None
    if not isinstance(result, dict):
        return result is False
    fields = filled_fields(result)
    flags = {key: item for key, item in fields.items() if isinstance(item, bool)}
    if flags and not any(flags.values()):
        return True
    if any(_is_verdict(key) and not flag for key, flag in flags.items()):
        return True
    return reports_failure(fields) or any(_may_be_a_no(fields.get(key)) for key in _INNER)
