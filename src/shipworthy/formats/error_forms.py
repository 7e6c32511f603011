"""How programs say that they failed, when they say it in place of a result."""

import re
from functools import lru_cache
from typing import Any

from shipworthy.formats.mapping import spelling

FAILED = frozenset(("error", "fail", "failed", "failure", "timeout", "denied", "rejected"))
_NO_ERROR = frozenset(("", "0", "0.0", "-", "false", "no", "none", "null", "nil", "nan", "n/a"))
_NO_ERROR |= {"na", "#n/a", "<na>", "[]", "{}", "ok", "success", "no error"}
_ERRORS = ("error", "iserror", "errormessage", "errormsg", "errortype", "errorcode", "exception")
_REMARKS = frozenset(
    (
        *("errors", "message", "msg", "detail", "details", "reason", "description", "title"),
        *("code", "status", "statuscode", "success", "ok", "type", "body", "headers", "path"),
        *("instance", "timestamp", "requestid", "traceid", "stack", "stacktrace", "retryafter"),
    )
)
"""What an object holds that is about a failure and nothing else."""
_opens_with_error = re.compile(
    r"""(?x) \W{0,4}
    (?: (?: [\w.]{0,80} (?: Error|Exception ) | ERROR | error | Fatal\ error ) \W? \s? [:\](]
      | Error\ code:?\ \d | Traceback\ \(most\ recent
      | (?: HTTP\ )? (?: \d{3}\W{1,3} )?
        (?i: internal\ server\ error | bad\ gateway | service\ unavailable | gateway\ time-?out
           | too\ many\ requests ) \W* $ )"""
).match


def names_an_error(value: Any) -> bool:
    """Whether the value of an `error` field says that there was one."""
    return value.strip().lower() not in _NO_ERROR if isinstance(value, str) else bool(value)


def is_error(value: Any) -> bool:
    """Whether a value is an error message or an error object."""
    if type(value) is not dict:
        if isinstance(value, list):
            return len(value) == 1 and isinstance(value[0], dict) and is_error(value[0])
        return isinstance(value, str) and _opens_with_error(value) is not None
    if not _may_tell_of_failure(tuple(value)):
        return False
    fields = filled_fields(value)
    if any(names_an_error(fields.get(key)) for key in _ERRORS):
        return True
    # Beside other data, `status: failed` may be what was asked for: the state of a payment.
    return _REMARKS.issuperset(fields) and (fields.keys() == {"detail"} or reports_failure(fields))


def filled_fields(value: dict[str, Any]) -> dict[str, Any]:
    """The keys that have a value, each in one spelling: `statusCode` is `statuscode`."""
    return {_plain(key): item for key, item in value.items() if item or item == 0}


def reports_failure(fields: dict[str, Any]) -> bool:
    """Whether an object's flag, status or HTTP code is that of a failure."""
    statuses = (str(fields.get(key)).lower() for key in ("status", "statuscode", "code", "type"))
    return (
        "errors" in fields
        or any(fields.get(flag) is False for flag in ("success", "ok"))
        or any(status in FAILED or re.fullmatch(r"[45]\d\d", status) for status in statuses)
    )


@lru_cache(1024)
def _may_tell_of_failure(keys: tuple[str, ...]) -> bool:
    """An application's outputs share their keys, so this spares nearly all of them the rest."""
    return not _REMARKS.union(_ERRORS).isdisjoint(map(_plain, keys))


@lru_cache(4096)
def _plain(key: str) -> str:
    return spelling(key).replace("_", "")
