"""How programs say that they failed, when they say it in place of a result."""

import re
from functools import lru_cache
from typing import Any

from shipworthy.formats.mapping import spelling

FAILED = frozenset(("error", "fail", "failed", "failure", "timeout"))
_NO_ERROR = frozenset(("", "0", "0.0", "-", "false", "no", "none", "null", "nil", "nan", "n/a"))
_NO_ERROR |= {"na", "#n/a", "<na>", "[]", "{}", "ok", "success", "no error"}
_ERRORS = ("error", "iserror", "errormessage", "errormsg", "exception")
_REMARKS = frozenset(
    (
        *("errors", "message", "msg", "detail", "details", "reason", "description", "title"),
        *("code", "status", "statuscode", "success", "ok", "type", "body", "headers", "path"),
        *("instance", "timestamp", "requestid", "traceid", "stack", "stacktrace", "retryafter"),
        *("errortype", "errorcode", "sessionid", "conversationid", "threadid", "runid"),
    )
)
"""What an object holds that is about a failure and nothing else."""
_opens_with_error = re.compile(
    r"""(?x) \W{0,4}
    (?: (?: (?:\w{1,12}\ )? [\w.]{0,80} (?: Error|Exception ) | ERROR | error | Fatal\ error
          | [a-z_]+\.[\w.]{0,60}Timeout ) \W{0,2} \s? [:\](]
      | Error\ (?: code: | \d{3}: | [a-z]+ing\b [^:.\n]{0,60} : ) | Traceback\ \(most\ recent
      | An\ (?:unexpected\ )? error\ (?:has\ )? occurred (?: [^:.\n]{0,60} : | [^.\n]{0,60} \.?$ )
      | (?: HTTP\ )? (?: \d{3}\W{1,3} )?
        (?i: internal\ server\ error | bad\ gateway | service\ unavailable | gateway\ time-?out
           | too\ many\ requests | connection\ error | request\ timed\ out ) \W* $
      # What agent frameworks answer when they give up, and what nothing looks like as text.
      | (?: Agent\ stopped\ due\ to\ .{0,40} | Sorry,\ need\ more\ steps\ .{0,40} | Empty\ Response
          | None | null | undefined | nan | (?<=\#)N/A | object\ Object\]
          | (?<=<) [\w. <>]{1,200}\ at\ 0x[0-9a-f]+> ) \s* $ )"""
).match


def names_an_error(value: Any) -> bool:
    """Whether the value of an `error` field says that there was one."""
    if isinstance(value, dict):
        return any(map(names_an_error, value.values()))
    return value.strip().lower() not in _NO_ERROR if isinstance(value, str) else bool(value)


def is_error(value: Any) -> bool:
    """Whether a value is an error message or an error object."""
    if type(value) is not dict:
        if isinstance(value, list):
            # Alone, or with its status as Flask returns it.
            is_one = len(value) == 1 or (len(value) == 2 and type(value[1]) is int)
            return is_one and isinstance(value[0], dict) and is_error(value[0])
        return isinstance(value, str) and _opens_with_error(value) is not None
    if not _may_tell_of_failure(tuple(value)):
        return False
    fields = filled_fields(value)
    if any(names_an_error(fields.get(key)) for key in _ERRORS):
        return True
    if _lists_errors(fields):
        return True
    # Beside other data, `status: failed` may be what was asked for: the state of a payment.
    if not _REMARKS.issuperset(fields):
        return False
    return fields.keys() == {"detail"} or reports_failure(fields) or is_error(fields.get("message"))


def _lists_errors(fields: dict[str, Any]) -> bool:
    """As GraphQL does, beside `data` that holds nothing."""
    errors, rest = fields.get("errors"), fields.keys() - {"errors", "data", "extensions"}
    is_listed = isinstance(errors, list) and isinstance(errors[0], dict)
    return is_listed and not rest and not names_an_error(fields.get("data"))


def filled_fields(value: dict[str, Any]) -> dict[str, Any]:
    """The keys that have a value, each in one spelling: `statusCode` is `statuscode`."""
    return {_plain(key): item for key, item in value.items() if item or item == 0}


def reports_failure(fields: dict[str, Any]) -> bool:
    """Whether an object's flag, status or HTTP code is that of a failure."""
    statuses = [fields.get(key) for key in ("status", "statuscode", "code", "type")]
    return (
        any(names_an_error(fields.get(key)) for key in ("errortype", "errorcode"))
        or any(fields.get(flag) is False for flag in ("success", "ok"))
        or any(str(status).lower() in FAILED for status in statuses)
        or any(type(status) is int and 400 <= status < 600 for status in statuses)
    )


@lru_cache(1024)
def _may_tell_of_failure(keys: tuple[str, ...]) -> bool:
    """An application's outputs share their keys, so this spares nearly all of them the rest."""
    return not _REMARKS.union(_ERRORS).isdisjoint(map(_plain, keys))


@lru_cache(4096)
def _plain(key: str) -> str:
    return spelling(key).replace("_", "")
