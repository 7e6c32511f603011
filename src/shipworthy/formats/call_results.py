"""Whether a tool call succeeded. Every reply's calls pass through here, however they were read."""

import re
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.core.reply import ToolCall
from shipworthy.formats.error_forms import filled_fields, is_error, reports_failure
from shipworthy.formats.json import unpacked
from shipworthy.formats.messages import TEXT_KINDS, text_of
from shipworthy.formats.patterns import compile_pattern, search

# What agent SDKs hand the model in a result's place. OpenAI's messages have no flag for it.
_is_sdk_failure = re.compile(
    r"""(?xs) An\ error\ occurred | Error\ (?: executing|invoking|running|calling|in )\b
    | Tool\ execution\ (?: failed | was\ not\ approved | rejected | cancelled )
    | Tool\ '[^']+'\ (?: timed\ out | not\ found ) | The\ tool\ call\ was\ denied
    | .*\bis_?[eE]rror=True | MCP\ error | <tool_use_error> | Encountered\ error
    | Execution\ failed
    | .*\n \s? (?: Fix\ the\ errors\ and\ try\ again | Please\ fix\ your\ mistakes )\.$"""
).match
_sounds_negative = re.compile(
    r"""(?xi) \b (?: fail(?:ed|ure)? | denied | declined | refused | rejected | error | exception
      | invalid | incorrect | wrong | mismatch | locked | blocked | expired | exceeded | forbidden
      | un(?:authori[sz]ed|verified|able|available|known) | time(?:d\ )?out | sorry | bad
      | cannot | not | no | false | (?:http|status)\ [45]\d\d ) \b | \wError\b"""
).search
_NOTHING: tuple[object, ...] = (None, "", "None", "null", "undefined", {}, [])
_is_verdict = re.compile(
    r"(?<!un|in)(?<!mis|dis)(?:verified|valid|authori[sz]ed|authenticated|approved|allowed|match)"
    r"|^(?:success|ok)$"
).search
_is_status = re.compile(r"(?:status|state|result|outcome|message|data)$").search
_NO = ("false", "0", "no")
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
        case {"content": [_, *_] as blocks} | ([_, *_] as blocks) if all(map(_is_text, blocks)):
            return unpacked(text_of(blocks))
        case {"text": str(text)} if _is_text(result):
            return unpacked(text)
    return result.strip() if isinstance(result, str) else result


def _is_text(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in TEXT_KINDS


def _is_failure(result: Any, read_text: bool) -> bool:
    if isinstance(result, str):
        return read_text and (is_error(result) or _is_sdk_failure(result) is not None)
    if isinstance(result, dict):
        fields = filled_fields(result)
        if False in (fields.get("success"), fields.get("ok")) or fields.get("status") == "error":
            return True
        if isinstance(inner := fields.get("result"), dict) and _is_failure(inner, read_text):
            return True  # as JSON-RPC wraps it
        if fields.get("type") in ("error-text", "error-json"):
            return True
        if fields.keys() == {"detail"}:  # FastAPI's error, and also many a route's success
            return _may_be_a_no(fields["detail"]) or not isinstance(fields["detail"], str)
    return is_error(result)


def _may_be_a_no(result: Any) -> bool:
    """`{"verified": false}` is a no, and `{"blocked": false}` a yes. Only an `ok` rule can say."""
    if isinstance(result, str):
        if len(result) > _LONGEST_VERDICT:  # an object as Python prints it still shows its flags
            printed = re.findall(r"\b(\w++)=(True|False)\b", result)
            return _may_be_a_no({name: flag == "True" for name, flag in printed})
        words = re.sub(r"(?i)\b(0|no) (fail|error)\w*", "", result.replace("_", " "))
        return _sounds_negative(words.replace("n't", " not")) is not None
    if isinstance(result, list):
        return bool(result) and result[0] is False  # as in `return False, "wrong code"`
    if not isinstance(result, dict):
        return result is False
    fields = filled_fields(result)
    flags = [item for key, item in fields.items() if isinstance(item, bool) and key != "hasmore"]
    return (
        (bool(flags) and not any(flags))
        or bool(fields.get("errors"))
        or reports_failure({key: fields[key] for key in fields if key != "errorcode"})
        or any(_is_verdict(key) and str(item).lower() in _NO for key, item in fields.items())
        or any(_is_status(key) and _may_be_a_no(item) for key, item in fields.items())
    )
