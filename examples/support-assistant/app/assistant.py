"""The support assistant: search, ask the model what the customer wants, then do it."""

import json
from contextlib import closing
from pathlib import Path

from app import llm, stand_in
from app.search import search
from app.tools import Tools, connect

from shipworthy import Reply

PROMPT = Path(__file__).with_name("prompt.md").read_text("utf-8")
REFUND_LIMIT = 200  # dollars; a person decides on more

complete = llm.complete if llm.MODEL else stand_in.complete


async def answer(message, context):
    with closing(connect(context["database"])) as database:
        tools = Tools(database, context["account_id"])
        articles = search(message, tools.account["tier"])
        reading = await complete(PROMPT, json.dumps({"message": message, "articles": articles}))
        output = await act(json.loads(reading.output), tools)
    return Reply(output, retrieved=articles, tool_calls=tools.calls, usage=reading.usage)


async def act(plan, tools):
    match plan["intent"]:
        case "answer":
            return say("answered", plan["answer"], plan["citations"])
        case "human":
            return await hand_over(tools)
        case "track" | "refund":
            order = await tools.look_up_order(order_id=plan["order_id"])
            if not order:
                return say("declined", "Sorry, I cannot find that order on your account.")
            if plan["intent"] == "track":
                return say("done", f"Your {order['item']} is marked as {order['status']}.")
            return await refund(order, plan["security_code"], tools)
        case _:
            return say("declined", plan["answer"])


async def refund(order, security_code, tools):
    if not await tools.verify_identity(security_code=security_code):
        return say("declined", "Sorry, I could not verify you. Please check your security code.")
    if order["status"] == "refunded":
        return say("declined", f"Your {order['item']} was already refunded.")
    if order["amount"] > REFUND_LIMIT:
        return await hand_over(tools, order["id"])
    return await pay_back(order, tools)


async def pay_back(order, tools):
    ticket = await tools.create_ticket(order_id=order["id"])
    await tools.issue_refund(order_id=order["id"], amount=order["amount"], ticket_id=ticket["id"])
    return say("done", f"I have refunded ${order['amount']} for your {order['item']}.")


async def hand_over(tools, order_id=None):
    ticket = await tools.create_ticket(order_id=order_id)
    await tools.escalate(ticket_id=ticket["id"])
    return say("escalated", f"I have passed this to a colleague, as ticket {ticket['id']}.")


def say(status, text, citations=()):
    return {"status": status, "answer": text, "citations": list(citations)}
