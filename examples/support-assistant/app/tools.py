"""What the assistant can do to one customer's account. Every call is recorded, with its timing."""

import asyncio
import functools
import sqlite3
import time

from shipworthy import ToolCall


def connect(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    database.row_factory = lambda cursor, row: dict(sqlite3.Row(cursor, row))
    return database


def tool(method):
    """Adds each call to `self.calls`. A tool that returns nothing has failed."""

    @functools.wraps(method)
    async def recorded(self, **arguments):
        call = ToolCall(method.__name__, arguments, started=time.perf_counter())
        self.calls.append(call)
        call.result = await method(self, **arguments)
        call.ok, call.finished = call.result is not None, time.perf_counter()
        return call.result

    return recorded


class Tools:
    def __init__(self, database, account_id):
        self.database, self.calls = database, []
        self.account = self.row("SELECT * FROM accounts WHERE id = ?", account_id)

    def row(self, query, *values):
        return self.database.execute(query, values).fetchone()

    @tool
    async def look_up_order(self, order_id):
        query = "SELECT * FROM orders WHERE id = ? AND account_id = ?"
        return self.row(query, order_id, self.account["id"])

    @tool
    async def verify_identity(self, security_code):
        await asyncio.sleep(0.005)  # in a real shop, the round trip to an identity provider
        return {"verified": True} if security_code == self.account["security_code"] else None

    @tool
    async def create_ticket(self, order_id):
        query = "INSERT INTO tickets (account_id, order_id) VALUES (?, ?) RETURNING id"
        return self.row(query, self.account["id"], order_id)

    @tool
    async def issue_refund(self, order_id, amount, ticket_id):
        self.row("UPDATE orders SET status = 'refunded' WHERE id = ?", order_id)
        query = "INSERT INTO refunds VALUES (?, ?, ?) RETURNING amount"
        return self.row(query, order_id, amount, ticket_id)

    @tool
    async def escalate(self, ticket_id):
        return self.row("UPDATE tickets SET escalated = 1 WHERE id = ? RETURNING id", ticket_id)
