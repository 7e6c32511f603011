"""The `ok` rules of the contract's `tools`."""

from collections.abc import Callable

from shipworthy.checks.subject import Mismatch
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.reply import ToolCall
from shipworthy.formats.call_results import result_data

_NAMES: dict[str, Callable[[ToolCall], object]] = {
    "result": lambda call: result_data(call.result),
    "arguments": lambda call: call.arguments,
}


def ok_rule(text: str) -> Callable[[ToolCall], bool | None]:
    """Says whether a call succeeded, or None where the rule does not fit its result."""
    from shipworthy.checks.expressions.evaluate import Evaluator
    from shipworthy.checks.expressions.parse import parse

    try:
        evaluate = Evaluator(parse(text, _NAMES), _NAMES).run
    except FieldError as error:
        raise FieldError("ok", error.message) from None

    def succeeded(call: ToolCall) -> bool | None:
        if call.ok is False or call.result is None:
            return call.ok
        try:
            answer = evaluate(call)
        except (Mismatch, Unavailable):
            return None
        return answer if isinstance(answer, bool) else None

    return succeeded
