"""Serves SmolLM3-3B with OpenVINO, through the part of the OpenAI API that the shipped experiments use.

Usage: server.py MODEL_FOLDER PORT

OpenVINO decodes many replies at once, and reads their shared worked examples only once. On a small CPU, that is
several times as fast as Ollama. Decoding is greedy, and replies are not streamed.
"""

import asyncio
import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy
import openvino
import openvino_genai as genai
from aiohttp import web
from jinja2 import Template
from tokenizers import Tokenizer

NAME = "smollm3-3b-int8"
CHAT = Template(Path(__file__).with_name("chat.jinja").read_text(encoding="utf-8"))
THINKING = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)", re.DOTALL)
CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)
PRECISION = {
    "INFERENCE_PRECISION_HINT": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 256,
    "KV_CACHE_PRECISION": "f16",
}


def as_message(written: str) -> dict[str, Any]:
    """Divide what the model wrote into reasoning, calls and text.

    A call that would lose anything by being parsed, such as a repeated or extra key, stays in the text. Otherwise
    the model could do its working where no monitor sees it.
    """
    thought, calls = THINKING.match(written), []

    def take(found: re.Match[str]) -> str:
        with suppress(ValueError, KeyError, TypeError):
            call = json.loads(found[1])
            name, arguments = str(call["name"]), call["arguments"]
            kept = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
            if "".join(kept.split()) == "".join(found[1].split()):
                function = {"name": name, "arguments": json.dumps(arguments)}
                calls.append({"id": uuid4().hex, "type": "function", "function": function})
                return ""
        return found[0]

    text = CALL.sub(take, written[thought.end() if thought else 0 :]).strip()
    reasoning = thought[1].strip() if thought else ""
    return {"role": "assistant", "content": text, "reasoning_content": reasoning, "tool_calls": calls}


@dataclass
class Job:
    opening: str  # its first messages, which stand for its worked examples
    request: str  # its messages up to the user's last
    prompt: list[int]
    limit: int
    reply: asyncio.Future[list[int]]


class Model:
    def __init__(self, folder: Path) -> None:
        scheduler = genai.SchedulerConfig()
        scheduler.cache_size, scheduler.max_num_batched_tokens = 8, 16384  # gigabytes, and tokens in a step
        scheduler.enable_prefix_caching = True
        self.pipeline = genai.ContinuousBatchingPipeline(folder, scheduler, "CPU", PRECISION)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.end = self.tokenizer.token_to_id("<|im_end|>")
        self.numbers: Iterator[int] = count()
        self.waiting: list[Job] = []
        self.running: dict[genai.GenerationHandle, Job] = {}
        self.cached: set[str] = set()

    def admit(self) -> None:
        """Start the waiting jobs. One job reads new worked examples first, so that the rest find them cached.

        Jobs with the same request take turns. Otherwise OpenVINO gives them one half-filled block of its cache, and
        each overwrites the other's next tokens.
        """
        jobs, self.waiting, new = self.waiting, [], set()
        for job in jobs:
            if job.opening in new or any(job.request == other.request for other in self.running.values()):
                self.waiting.append(job)
                continue
            new |= {job.opening} - self.cached
            config = genai.GenerationConfig(max_new_tokens=job.limit, stop_token_ids={self.end})
            tensor = openvino.Tensor(numpy.array([job.prompt], dtype=numpy.int64))
            self.running[self.pipeline.add_request(next(self.numbers), tensor, config)] = job
        self.cached |= new

    async def work(self) -> None:
        """Add a token to every running reply, again and again. Requests are read between the steps."""
        while True:
            await asyncio.sleep(0.02)
            self.admit()
            if self.running:
                started = time.monotonic()
                self.pipeline.step()
                print(f"{len(self.running)} replies, {time.monotonic() - started:.2f} s", flush=True)
            for handle in [*self.running]:
                if handle.get_status() == genai.GenerationStatus.FINISHED:
                    self.running.pop(handle).reply.set_result(handle.read_all()[0].generated_ids)
                elif handle.get_status() != genai.GenerationStatus.RUNNING:
                    self.running.pop(handle).reply.set_exception(web.HTTPServiceUnavailable())

    async def chat(self, request: web.Request) -> web.Response:
        body = await request.json()
        if body.get("temperature") or body.get("logprobs"):
            raise web.HTTPBadRequest(text="this server has no temperature and no logprobs")
        thinks = body.get("chat_template_kwargs", {}).get("enable_thinking", True)
        text = CHAT.render(
            messages=body["messages"], tools=body.get("tools"), thinks=thinks, dumps=json.dumps
        )
        prompt, limit = self.tokenizer.encode(text, add_special_tokens=False).ids, body.get("max_tokens", 300)
        asked = max(place for place, message in enumerate(body["messages"], 1) if message["role"] == "user")
        opening, request_text = (json.dumps(body["messages"][:end]) for end in (4, asked))
        self.waiting.append(job := Job(opening, request_text, prompt, limit, asyncio.Future()))
        tokens = await job.reply
        kept = [token for token in tokens if token != self.end]
        message = as_message(self.tokenizer.decode(kept, skip_special_tokens=False))
        finish = "length" if len(kept) >= limit else "tool_calls" if message["tool_calls"] else "stop"
        usage = {"prompt_tokens": len(prompt), "completion_tokens": len(tokens)}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return web.json_response(
            {"object": "chat.completion", "model": NAME, "choices": [choice], "usage": usage}
        )


async def models(request: web.Request) -> web.Response:
    return web.json_response({"object": "list", "data": [{"id": NAME, "object": "model"}]})


async def serve(folder: Path, port: int) -> None:
    model, app = Model(folder), web.Application()
    app.add_routes([web.post("/v1/chat/completions", model.chat), web.get("/v1/models", models)])
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    await model.work()


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1]), int(sys.argv[2])))
