"""The contract's hooks: every sample gets a shop of its own, which checks inspect afterwards."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from app.tools import connect

SHOP = connect(":memory:")
SHOP.executescript((Path(__file__).parent / "app/shop.sql").read_text("utf-8"))


async def open_shop():
    handle, path = tempfile.mkstemp(suffix=".sqlite")
    with open(handle, "wb") as file:
        file.write(SHOP.serialize())
    return {"database": path}


async def read_shop(fixture):
    with closing(connect(fixture["database"])) as database:
        return {
            "tickets": database.execute("SELECT * FROM tickets").fetchall(),
            "refunds": database.execute("SELECT * FROM refunds").fetchall(),
        }


async def close_shop(fixture):
    os.remove(fixture["database"])
