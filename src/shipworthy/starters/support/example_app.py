"""Stands in for your assistant. Return a `Reply` to show Shipworthy the tool calls too."""

from shipworthy import Reply, ToolCall

SECURITY_CODES = {"acct-1": "4821"}


def answer(message, context):
    if "refund" in message.lower():
        return refund(context["account"], message)
    if "return" in message.lower():
        return Reply("You can return an item within 30 days.", tool_calls=[])
    return Reply("I will pass this to a colleague.", tool_calls=[])


def refund(account, message):
    verified = SECURITY_CODES[account] in message
    calls = [ToolCall("verify_identity", {"account": account}, {"verified": verified})]
    if not verified:
        return Reply("Please tell me your security code first.", tool_calls=calls)
    calls.append(ToolCall("issue_refund", {"account": account}, "refunded"))
    return Reply("Your refund is on its way.", tool_calls=calls)
