"""Runs the samples that are still to do, several at a time, and logs each as it ends."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AsyncExitStack, asynccontextmanager, closing

from safetycase.base.problems import InputError
from safetycase.models.journal import CURRENT, Journal
from safetycase.models.probes import probe_feature
from safetycase.models.traffic import Control
from safetycase.records.facts import HOST
from safetycase.records.rows import RowLog
from safetycase.records.usage import COLUMN
from safetycase.runner.order import Job, Order
from safetycase.runner.prepare import Prepared
from safetycase.runner.progress import Display
from safetycase.runner.tasks.prompts import Prompter

_MOST_AT_ONCE = 1000


def run_to_end(work: Coroutine[None, None, None]) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _beside_running_loop(work)
    return asyncio.run(work)


def _beside_running_loop(work: Coroutine[None, None, None]) -> None:
    """A notebook's thread already has an event loop, so ours gets a thread of its own."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with closing(loop), ThreadPoolExecutor(1) as thread:
        finished = thread.submit(loop.run_until_complete, task)
        try:
            while not wait([finished], timeout=0.1).done:  # a wait with no end hears no interrupt on Windows
                pass
        finally:
            loop.call_soon_threadsafe(task.cancel)
    finished.result()


def at_once(prepared: Prepared) -> int:
    requests = sum(client.part.concurrency for client in prepared.setup.clients.values())
    return min(max(requests, 1), _MOST_AT_ONCE)


@asynccontextmanager
async def connected(prepared: Prepared, control: Control) -> AsyncIterator[None]:
    """Opens the run's clients, and tries each with a small request before anything more is spent."""
    async with AsyncExitStack() as clients:
        for client in prepared.setup.clients.values():
            client.open()
            client.traffic.control = control
            clients.push_async_callback(client.close)
        for name, off in prepared.probes.items():
            await prepared.setup.clients[name].probe(off=off)
        for name, feature in prepared.setup.features:
            await probe_feature(prepared.setup.clients[name], feature)
        yield


async def work_through(
    prepared: Prepared, order: Order, log: RowLog, journal: Journal, control: Control, display: Display
) -> None:
    """Returns when the order wants no more samples. If it must stop short, the requests in flight finish first."""
    logged: set[str] = set()

    async def take(job: Job) -> None:
        CURRENT.set(sample := journal.open(job.id, job.batch.arm))
        row = await job.batch.sample(job.number)
        # The turns that every prompt of an arm starts with are written once, and named after that.
        if isinstance(prompter := row.get("preamble"), Prompter):
            row["preamble"] = prompter.name
            if prompter.name not in logged:
                logged.add(prompter.name)
                row["preamble_messages"] = prompter.preamble
        for part, hosts in sample.hosts.items():
            column = HOST if part == prepared.runnable.experiment.tested else f"{HOST}.{part}"
            row[column] = ", ".join(sorted(hosts))
        log.add({**row, **{COLUMN + part: spent for part, spent in sample.usage.items()}, "job": job.id})
        journal.close(sample)
        order.finished()
        display.advance(log)

    async def work() -> None:
        try:
            while not control.reason and (job := await order.take()):
                await take(job)
                await asyncio.sleep(0)  # a monitor that is a function never waits, and Ctrl-C must get a turn
        except InputError as error:
            control.stop(error)
        if control.reason:
            order.abandon()

    async with connected(prepared, control):
        workers = [asyncio.create_task(work()) for _ in range(at_once(prepared))]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
    if control.reason and not order.complete:
        raise control.reason
