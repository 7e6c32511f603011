"""Times every command, target, check family and file format as whole processes, small and large.

    python benchmarks/suite.py [WORD...]

Words choose workloads by name. It prints a Markdown table. Compile bytecode first.
"""

import asyncio
import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workloads import WORKLOADS, Workload, argv

SMALL = 20
VERDICTS = (0, 1, 3)


def serve(listener: socket.socket) -> None:
    """Answers any request at once, as a chat completion and as a plain reply."""
    from aiohttp import web

    message = {"role": "assistant", "content": "fine"}
    body = {"output": "fine", "choices": [{"message": message, "finish_reason": "stop"}]}

    async def answer(request: web.BaseRequest) -> web.Response:
        await request.read()
        return web.json_response(body)

    async def main() -> None:
        runner = web.ServerRunner(web.Server(answer, access_log=None))
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await asyncio.Event().wait()

    asyncio.run(main())


def timed(command: list[str], folder: Path) -> tuple[float, float, str]:
    """Seconds, peak MiB, and the complaint if it gave no verdict."""
    started = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    complaint = child.stderr.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    code = child.returncode = os.waitstatus_to_exitcode(status)
    failure = "" if code in VERDICTS else f"exit {code}: {complaint.strip()}"
    return time.perf_counter() - started, usage.ru_maxrss / 1024, failure


def measure(workload: Workload, size: int, url: str, clock) -> dict[str, tuple[float, float, str]]:
    with tempfile.TemporaryDirectory() as name:
        steps = workload.build(Path(name), size, url)
        return {step.label: clock.apply(timed, (argv(step), Path(name))) for step in steps}


def main() -> int:
    listener = socket.create_server(("127.0.0.1", 0))
    multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()
    url, failures = f"http://127.0.0.1:{listener.getsockname()[1]}", []
    # A child's peak memory starts at its parent's, so commands start from a small process.
    clock = multiprocessing.Pool(1)
    print(f"| Workload | Step | {SMALL}: s | Large size | Large: s | Large: MiB |")
    print("|---|---|--:|--:|--:|--:|")
    for name, workload in WORKLOADS.items():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        small, large = (measure(workload, size, url, clock) for size in (SMALL, workload.large))
        for step, (seconds, memory, _) in large.items():
            failures += [
                f"{name}, {step}: {each[step][2]}" for each in (small, large) if each[step][2]
            ]
            if step:
                figures = (
                    f"{small[step][0]:.2f} | {workload.large:,} | {seconds:.2f} | {memory:.0f}"
                )
                print(f"| {name} | {step} | {figures} |", flush=True)
    print(*failures, sep="\n", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
