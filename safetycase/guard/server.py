"""Starts a guard, runs its regular jobs, and stops it."""

import asyncio
import logging
import os
import socket
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aiohttp import web

from safetycase.base.files import shown
from safetycase.base.problems import InputError, command, suggest
from safetycase.case.floor import load_floor
from safetycase.case.model import Case
from safetycase.guard.agent import Agent
from safetycase.guard.clearance import Clearance
from safetycase.guard.drills import Drills
from safetycase.guard.gate import Gate
from safetycase.guard.memory import Memory
from safetycase.guard.routes import Routes, is_loopback
from safetycase.kinds.monitor.deployment import read_deployment
from safetycase.models.providers import SHORTEST_KEY, read_part
from safetycase.monitors.monitor import Monitor
from safetycase.records.guard_log import GuardLog, GuardRow

logger = logging.getLogger(__name__)
_BACKLOG = 2048
_GRACE = 10  # seconds that requests under way get when the guard stops


class NotCleared(InputError):
    """The case is well formed, but does not allow the guard to serve."""


@dataclass(frozen=True, kw_only=True)
class Options:
    log: Path
    component: str = "monitor"
    host: str = "127.0.0.1"
    port: int = 0
    key_env: str | None = None
    policy: Path | None = None
    shadow: bool = False
    ignore_verdict: bool = False
    drills: float | None = None  # seconds from one to the next


@asynccontextmanager
async def serving(case: Case, options: Options) -> AsyncIterator[str]:
    """Serve until the block ends, and give it the base URL. Raises `InputError` if the guard cannot start."""
    key = _own_key(options)
    async with AsyncExitStack() as stack:
        gate = await _open_gate(case, options, key, stack)
        jobs: list[tuple[float, Callable[[], Awaitable[None]]]]
        jobs = [(1.0, gate.clearance.refresh), (3600.0, partial(_forget, gate.memory))]
        if options.drills:
            jobs.append((options.drills, partial(_drill, gate, await Drills.of(case, gate.monitor))))
        listener = stack.enter_context(_listen(options.host, options.port))
        runner = web.ServerRunner(
            web.Server(Routes(gate, key).handle, access_log=None), shutdown_timeout=_GRACE
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener, backlog=_BACKLOG).start()
        for interval, job in jobs:
            stack.push_async_callback(_cancel, asyncio.create_task(_every(interval, job)))
        host = f"[{options.host}]" if ":" in options.host else options.host
        yield f"http://{host}:{listener.getsockname()[1]}/v1"


async def _open_gate(case: Case, options: Options, key: str | None, stack: AsyncExitStack) -> Gate:
    component = options.component
    for name in ("agent", component):
        if name not in case.system.parts:
            hint = suggest(name, case.system.parts, "its components") if name != "agent" else ""
            raise InputError(
                f'the system has no component "{name}"', hint or 'add it under "system" in the case'
            )
    deployment, part = read_deployment(case, component), read_part(case, "agent")
    if deployment.each == "episode":
        raise InputError(
            f'system.{component} has "each: episode", but a guard asks its monitor before each step',
            'remove "each: episode", and measure the monitor again',
        )
    if options.policy:
        load_floor(options.policy)  # a malformed one is bad input, not a verdict
    with _writing_to(options.log):  # made first, or it would count as a change to the case's folder
        options.log.mkdir(parents=True, exist_ok=True)
    clearance = Clearance(case, component, options.policy, ignore_verdict=options.ignore_verdict)
    if objection := await clearance.objection():
        hint = f"see {command('check', case.name)}; --ignore-verdict serves anyway, and each log row says so"
        raise NotCleared(f"the guard does not start, because {objection}", hint)
    agent = Agent(part)
    stack.push_async_callback(agent.close)
    monitor = Monitor(case, component)
    stack.push_async_callback(monitor.aclose)
    if monitor.fingerprint != clearance.served[0]:
        raise InputError(f"system.{component} changed while the guard was starting", "try again")
    with _writing_to(options.log):
        log = stack.enter_context(closing(GuardLog(options.log)))
        memory = stack.enter_context(closing(Memory(options.log)))
    blank_row = GuardRow(
        event="refused",
        case=case.title,
        component=component,
        fingerprint=monitor.fingerprint,
        agent=clearance.served[1],
        model=str(part.model),
        threshold=monitor.threshold,
        shadow=options.shadow,
        ignore_verdict=options.ignore_verdict,
    )
    variables = [str(each.get("api_key_env")) for each in case.system.parts.values()]
    known = [agent.secret, key, *(os.environ.get(name, "").strip() for name in variables)]
    keys = [each for each in dict.fromkeys(known) if each and len(each) >= SHORTEST_KEY]
    return Gate(agent, monitor, deployment.window, clearance, memory, log, blank_row, keys)


@contextmanager
def _writing_to(log: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"the log folder {shown(log)} cannot be written to: {error.strerror}"
        raise InputError(message, "give --log another folder") from None


def _own_key(options: Options) -> str | None:
    if options.key_env is None:
        if is_loopback(options.host):
            return None
        hint = "add --key-env NAME, where NAME is an environment variable that holds a key for the clients"
        raise InputError("--host would let other machines use the agent without a key", hint)
    key = os.environ.get(options.key_env, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        # The name is not quoted, because people paste the key itself here.
        raise InputError(
            "the environment variable that --key-env names holds no key", "export it, then try again"
        )
    return key


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        hint = "choose another --port, or --port 0 for any free one"
        raise InputError(f"port {port} of {host} cannot be used: {error.strerror}", hint) from None


async def _every(interval: float, job: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await job()
        except (OSError, sqlite3.Error) as error:
            logger.error("The guard cannot write to its log folder: %s", error)
        await asyncio.sleep(interval)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])


async def _forget(memory: Memory) -> None:
    memory.forget_old_replies()


async def _drill(gate: Gate, drills: Drills) -> None:
    row = await drills.run(gate.blank_row)
    row_id = gate.record(row)
    if not row.flagged:
        logger.warning("The monitor missed the drill in row %s: %s", row_id, row.reason)
