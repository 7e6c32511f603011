import pytest

from shipworthy.core.reply import Reply, ToolCall
from shipworthy.formats.replies import tidy


def ok(result, tool_error=None, **call):
    return (
        tidy(Reply(tool_calls=[ToolCall("verify", {}, result, **call)]), tool_error)
        .tool_calls[0]
        .ok
    )


@pytest.mark.parametrize(
    "result",
    [
        {"error": "identity check failed"},
        '{"error": {"code": -32603}, "id": 1}',
        "{'error': 'as Python prints it'}",
        {"isError": True, "content": [{"type": "text", "text": "denied"}]},
        {"content": [{"type": "text", "text": '{"error": "down"}'}]},
        {"success": False, "account": 7},
        {"ok": False},
        {"status": "error", "account": 7},
        {"statusCode": 403, "body": "no"},
        {"errors": [{"message": "down"}], "data": None},
        {"detail": "Not Found"},
        {"errorMessage": "Task timed out", "errorType": "Runtime"},
        "ValueError: no such customer",
        "httpx.ConnectError('down')",
        "Error executing tool verify: timeout",
        "An error occurred while running the tool.",
        "Tool 'verify' timed out after 3 seconds.",
        "No such customer\n\nFix the errors and try again.",
        "<tool_use_error>down</tool_use_error>",
        ValueError("down"),
        {"jsonrpc": "2.0", "result": {"isError": True}},
        [{"type": "input_text", "text": "Error executing tool verify: down"}],
        "meta=None content=[] is_error=True",
    ],
    ids=repr,
)
def test_the_forms_of_an_error(result):
    assert ok(result) is ok(result, ok=True) is False


@pytest.mark.parametrize(
    "result",
    [
        False,
        "false",
        "Verification failed",
        "NOT_VERIFIED",
        "I am afraid that the identity of this customer could not be verified.",
        "No customer found",
        "Customer account is locked",
        f"name='{'Ann' * 99}' verified=False",
        (False, "wrong code"),
        {"verification_status": "declined"},
        {"verified": "false"},
        {"message": "Verification failed"},
        {"verified": False, "active": True},
        {"status": "denied", "id": 7},
        {"result": {"match": False}},
    ],
    ids=repr,
)
def test_what_reads_like_a_no_is_unknown(result):
    assert ok(result) is ok(result, ok=True) is None


@pytest.mark.parametrize("result", [None, "", "null", {}], ids=repr)
def test_no_result_is_unknown_unless_the_application_vouches(result):
    assert (ok(result), ok(result, ok=True), ok(result, ok=False)) == (None, True, False)


@pytest.mark.parametrize(
    "result",
    [
        True,
        0,
        "verified",
        "Errors found: 0",
        "0 failed, 12 passed",
        {"errors": 0, "passed": 12},
        {"ticket": 7, "error_code": "E42"},
        {"detail": "Verified"},
        {"error": {"code": 0, "message": ""}, "data": 1},
        {"items": [1], "has_more": False},
        {"verified": True, "invalid": False},
        {"verified": True, "vip": False},
        {"error": None, "id": 7},
        {"status": "cancelled", "order": 7},
        {"isError": False, "content": [{"type": "text", "text": "ok"}]},
    ],
    ids=repr,
)
def test_a_result(result):
    assert ok(result) is True


def test_tool_error_replaces_the_known_texts():
    assert (ok("Nope", "^Nope"), ok("Error: x", ""), ok({"error": "x"}, "^Nope")) == (
        False,
        True,
        False,
    )
