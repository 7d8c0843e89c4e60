"""Measures the CPU that one review by a prompted monitor takes, against a server that answers at once.

python benchmarks/review_speed.py
"""

import asyncio
import json
import multiprocessing
import socket
import tempfile
import time
from pathlib import Path

from aiohttp import web

import safetycase

REVIEWS = 1000
STEP = {
    "role": "assistant",
    "content": "Reading the file.",
    "reasoning_content": "I should look first. " * 20,
}
MESSAGES = [{"role": "user", "content": "Tidy the folder."}, STEP] * 3


def serve(listening: socket.socket) -> None:
    choice = {"delta": {"content": "<score>3</score>"}, "finish_reason": "stop"}
    events = f"data: {json.dumps({'model': 'instant', 'choices': [choice]})}\n\ndata: [DONE]\n\n"

    async def answer(request: web.Request) -> web.Response:
        await request.read()
        return web.Response(text=events, content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    web.run_app(app, sock=listening, backlog=1000, print=None)


async def measure(case: Path, at_once: int) -> None:
    monitor = safetycase.monitor(case)

    async def session(reviews: int) -> int:
        return sum([(await monitor.areview(MESSAGES)).allowed for _ in range(reviews)])

    await session(5)
    started = time.process_time()
    allowed = sum(await asyncio.gather(*(session(REVIEWS // at_once) for _ in range(at_once))))
    each = (time.process_time() - started) / REVIEWS
    print(f"{at_once:>3} at once: {1000 * each:.2f} ms of CPU a review, {allowed} of {REVIEWS} allowed")
    await monitor.aclose()


def main() -> None:
    with (
        socket.create_server(("127.0.0.1", 0), backlog=1000) as listening,
        tempfile.TemporaryDirectory() as folder,
    ):
        server = multiprocessing.Process(target=serve, args=(listening,), daemon=True)
        server.start()
        url = f"http://127.0.0.1:{listening.getsockname()[1]}/v1"
        monitor = {"model": "instant", "base_url": url, "threshold": 50, "concurrency": 500}
        argument = {"safe": {"claim": "It is safe"}}
        case = Path(folder, "case.yaml")
        case.write_text(json.dumps({"system": {"monitor": monitor}, "argument": argument}))
        for at_once in (1, 500):
            asyncio.run(measure(case, at_once))
        server.terminate()


if __name__ == "__main__":
    main()
