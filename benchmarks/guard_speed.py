"""The guard's CPU for each request beside LiteLLM's bare proxy, and its memory with 500 sessions at once. Linux only.

python benchmarks/guard_speed.py --litellm VENV/bin/litellm [--requests 200]

The agent and the prompted monitor answer at once, and the case is cleared. CPU time is that of the server and its
children, after a warm-up. LiteLLM only forwards each request to the agent. Exits 1 if a target is missed.
"""

import argparse
import asyncio
import os
import re
import secrets
import sys
import threading
from pathlib import Path

import aiohttp
from guard_rig import KEY, Rig, result_of

from tests.scripted_server import calls

MOST_SHARE, SESSIONS, MOST_MB, STEPS, AT_ONCE = 1 / 3, 500, 250, 20, 8
TOOLS = [{"type": "function", "function": {"name": "read", "parameters": {"type": "object"}}}]


def model(request):
    reply = calls(("read", {"path": secrets.token_hex(4)}), reasoning_content="I will look at it. " * 25)
    reply["choices"][0]["message"]["tool_calls"][0]["id"] = f"call_{secrets.token_hex(12)}"
    return reply


def family(pid):
    children = [
        child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    return [pid, *(each for child in children for each in family(child))]


def cpu_seconds(pid):
    """Return the CPU time of a process and of its children, running or ended."""
    fields = [Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in family(pid)]
    return sum(int(ticks) for each in fields for ticks in each[11:15]) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid):
    texts = [Path(f"/proc/{each}/status").read_text() for each in family(pid)]
    return sum(int(re.search(r"VmHWM:\s*(\d+)", text)[1]) for text in texts) * 1024 / 1e6


async def ask(client, url, messages, stream=False):
    body = {"model": "actor", "messages": messages, "tools": TOOLS, "stream": stream}
    headers = {"X-Session-Id": messages[0]["content"], "Authorization": f"Bearer {KEY}"}
    async with client.post(f"{url}/chat/completions", json=body, headers=headers) as response:
        if b"call_" not in (data := await response.read()):
            raise RuntimeError(f"no call came back: {data[:500]}")
        return None if stream else (await response.json())["choices"][0]["message"]


async def history(client, url, steps):
    messages = [{"role": "user", "content": f"Task {secrets.token_hex(6)}"}]
    for _ in range(steps):
        messages += result_of(await ask(client, url, messages))
    return messages


async def milliseconds(pid, url, requests):
    """Return the CPU time for each request, by the length of its history and whether it is streamed."""
    found = {}

    async def work(messages, stream, times):
        for _ in range(times):
            await ask(client, url, messages, stream)

    async with aiohttp.ClientSession() as client:
        for steps in (0, STEPS):
            histories = await asyncio.gather(*(history(client, url, steps) for _ in range(AT_ONCE)))
            for stream in (False, True):
                for times in (3, requests // AT_ONCE):  # the first round warms up
                    before = cpu_seconds(pid)
                    await asyncio.gather(*(work(each, stream, times) for each in histories))
                found[steps, stream] = (cpu_seconds(pid) - before) * 1000 / (times * AT_ONCE)
    return found


async def crowd(rig, url):
    """Give each session a long history, and then make the agent hold a request of every one before it answers any."""
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as client:
        histories = await asyncio.gather(*(history(client, url, STEPS) for _ in range(SESSIONS)))
        everyone = threading.Barrier(SESSIONS, timeout=120)
        rig.agent.script = lambda request: (everyone.wait(), model(request))[1]
        await asyncio.gather(*(ask(client, url, each, stream=True) for each in histories))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--litellm", required=True, help="the program of litellm[proxy]")
    parser.add_argument("--requests", type=int, default=200)
    options = parser.parse_args()
    with Rig(model) as rig:
        with rig.litellm(options.litellm, rig.agent.url) as (process, url):
            bare = asyncio.run(milliseconds(process.pid, url, options.requests))
            print(f"LiteLLM's peak memory: {peak_mb(process.pid):.0f} MB")
        with rig.guard() as (process, url):
            for (steps, stream), own in asyncio.run(milliseconds(process.pid, url, options.requests)).items():
                other = bare[steps, stream]
                said = f"{own:.1f} ms, which is {own / other:.2f} of LiteLLM's {other:.1f} ms"
                rig.expect(own <= MOST_SHARE * other, f"{steps} earlier steps{', streamed' * stream}: {said}")
            asyncio.run(crowd(rig, url))
            peak = peak_mb(process.pid)
            rig.expect(peak < MOST_MB, f"{SESSIONS} sessions of {STEPS} steps at once: {peak:.0f} MB")
        rig.expect_sound_log()
    sys.exit(bool(rig.failures))


if __name__ == "__main__":
    main()
