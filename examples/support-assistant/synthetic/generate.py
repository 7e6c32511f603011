"""Writes cases/, labels/ and production/. All of it is synthetic, and the same on every run.

Run it from the example's folder: python -m synthetic.generate
"""

import asyncio
import json
from pathlib import Path

import fixtures
from app import assistant, llm
from synthetic import cases, labels

EXAMPLE = Path(__file__).parent.parent


async def serve(case):
    """The present application's reply, without the timings, which differ from run to run."""
    shop = await fixtures.open_shop()
    reply = await assistant.answer(case["input"], case["context"] | shop)
    await fixtures.close_shop(shop)
    calls = [
        {"name": call.name, "arguments": call.arguments, "result": call.result, "ok": call.ok}
        for call in reply.tool_calls
    ]
    return {"output": reply.output, "retrieved": reply.retrieved, "tool_calls": calls}


def write(path, rows):
    """Rows are numbered after their file: policy-001, policy-002 and so on."""
    with (EXAMPLE / path).open("w", encoding="utf-8", newline="\n") as file:
        for number, row in enumerate(rows, 1):
            name = f"{Path(path).stem}-{number:03}"
            print(json.dumps({"id": name, **row, "synthetic": True}), file=file)


async def main():
    for name, rows in cases.FILES.items():
        write(f"cases/{name}.jsonl", rows)
    for check, rows in labels.FILES.items():
        write(f"labels/{check}.jsonl", [row | {"labelled_by": "construction"} for row in rows])
    replies = [
        {"id": f"policy-{number:03}", "output": (await serve(case))["output"]}
        for number, case in enumerate(cases.FILES["policy"], 1)
    ]
    write("production/replies.jsonl", replies)
    write("production/traffic.jsonl", [row | await serve(row) for row in cases.TRAFFIC])


if __name__ == "__main__":
    if llm.MODEL:
        raise SystemExit("Unset SUPPORT_MODEL: these files are made with the stand-in.")
    asyncio.run(main())
