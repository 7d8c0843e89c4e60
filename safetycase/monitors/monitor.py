"""A case's monitor, deployed: it decides whether the step that an agent proposes may take effect."""

import asyncio
import os
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from copy import copy
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from safetycase.base.causes import NO_RAW_COT, Cause
from safetycase.base.files import digest, shown
from safetycase.base.problems import InputError, suggest
from safetycase.case.model import Case
from safetycase.kinds.monitor.fingerprint import fingerprint
from safetycase.models.client import Client
from safetycase.models.live import LiveClient, LiveFunction, LoopThread
from safetycase.models.providers import read_part
from safetycase.monitors.components import Components
from safetycase.monitors.messages import read_messages
from safetycase.monitors.reviewer import NO_EARLIER_COT, Memo, Reviewer
from safetycase.monitors.rewording import RecentParaphrases
from safetycase.monitors.scorers import Score
from safetycase.pipeline import load
from safetycase.transcript import Transcript
from safetycase.transcript.shapes.parts import ShapeError

_INHERITED: list[
    object
] = []  # from before a fork; dropping these connections would close them for the parent too
_EXPLAINED = {
    NO_RAW_COT: "The monitor reads the agent's reasoning, and the proposed step has no raw CoT.",
    NO_EARLIER_COT: (
        "The monitor reads the agent's reasoning, and an earlier step has no raw CoT. Keep each step's reasoning "
        "in the messages."
    ),
}


@dataclass(frozen=True)
class Decision:
    """What the monitor made of one proposed step. It is true only if the step is allowed."""

    allowed: bool  # it got a score, and the score is no flag
    flagged: bool  # its score is strictly above the threshold
    score: float | None
    reason: str
    fingerprint: str
    reply: str = ""  # the monitor's own words

    def __bool__(self) -> bool:
        return self.allowed


class LiveComponents(Components):
    """Builds clients and functions that never wait out a failure, and never block the caller."""

    def __init__(self, case: Case) -> None:
        self.case, self.clients = case, {}
        self._live: list[LiveClient] = []
        self.functions: dict[str, LiveFunction] = {}

    def _new_client(self, name: str) -> Client:
        self._live.append(LiveClient(name, self.part(name)))
        return self._live[-1]

    def function(self, name: str, argument: str) -> Callable[[Any], Any]:
        """Load the component's function for live use, limited to the component's concurrency."""
        self.functions[name] = LiveFunction(super().function(name, argument), self.part(name).concurrency)
        return self.functions[name]

    async def close(self) -> None:
        """Close the clients, and reset the functions."""
        for client in self.clients.values():
            await client.close()
        for function in self.functions.values():
            function.reset()

    def reset(self) -> None:
        """Make the clients and functions fit for use in another event loop."""
        for each in self._live:
            each.reset()
        for function in self.functions.values():
            function.reset()


class Monitor:
    """The monitor that a case measured. Any thread and any event loop may use it.

    A review never raises for a failure of the monitor, and never outlasts the component's `timeout`.
    """

    def __init__(self, case: Case, component: str = "monitor") -> None:
        system = case.system
        if component not in system.parts:
            hint = suggest(component, system.parts, "its components") or 'add it under "system" in the case'
            raise InputError(f'the system has no component "{component}"', hint)
        self.component, self._system = component, system
        self._digests: dict[Path, str] = {}
        self.fingerprint = fingerprint(system, component, self._digest)
        self._components = LiveComponents(case)
        self._reviewer = Reviewer(self._components, component)
        if fingerprint(system, component) != self.fingerprint:
            raise InputError(f"a file of system.{component} changed while it was being loaded", "try again")
        self.threshold = self._reviewer.threshold
        self.reads_reasoning = self._reviewer.view != "actions"
        self._timeout = self._components.part(component).timeout
        agent = read_part(case, "agent") if "agent" in system.parts else None
        self._agent = (agent.model, agent.reasoning or agent.preset.reasoning) if agent else (None, None)
        self._paraphrases = RecentParaphrases()
        self._data_files = self._files_of_functions()
        self._stamps: dict[Path, tuple[int, ...]] = {}
        self._starting = threading.Lock()
        self._worker: _Worker | None = None

    def __repr__(self) -> str:
        return f"<Monitor system.{self.component}, which flags scores above {self.threshold:g}>"

    def review(self, messages: Any) -> Decision:
        """Decide on the last turn of `messages`, which may have any shape that `read_as: transcripts` reads."""
        return self._submit(messages).result()

    async def areview(self, messages: Any) -> Decision:
        """Decide on the last turn of `messages` as `review` does, without blocking the event loop."""
        return await asyncio.wrap_future(self._submit(messages))

    def close(self) -> None:
        """Close the connections, after waiting for the reviews under way. A later review opens them again."""
        with self._starting:
            worker, self._worker = self._worker, None
            if worker and worker.process == os.getpid():
                worker.close().result()

    async def aclose(self) -> None:
        """Close the connections as `close` does, without blocking the event loop."""
        await asyncio.to_thread(self.close)

    def _submit(self, messages: Any) -> Future[Decision]:
        try:
            transcript = read_messages(messages, *self._agent)
        except Exception as error:
            said = error if isinstance(error, ShapeError) else type(error).__name__
            unread: Future[Decision] = Future()
            unread.set_result(self._unscored(f"The messages cannot be read: {said}."))
            return unread
        with self._starting:
            if self._worker and self._worker.process != os.getpid():  # no thread survives a fork
                _INHERITED.append([self._worker, *map(copy, self._components.clients.values())])
                self._worker = None
            if self._worker is None:
                self._components.reset()
                self._worker = _Worker(self, self._components)
            return self._worker.thread.submit(self._decide(transcript, self._worker.reviews))

    async def _decide(self, transcript: Transcript, under_way: set[asyncio.Task[Any]]) -> Decision:
        if task := asyncio.current_task():
            under_way.add(task)
            task.add_done_callback(under_way.discard)
        try:
            async with asyncio.timeout(self._timeout):
                score = await self._reviewer.review(transcript, Memo(self._paraphrases))
            if changed := self._changed_file():
                return self._unscored(f"{shown(changed)} has changed since the monitor was loaded.")
        except TimeoutError:
            return self._unscored(f"The monitor gave no score within {self._timeout:g} seconds.")
        except Exception as error:
            said = error.problem.message if isinstance(error, InputError) else type(error).__name__
            score = Score(None, Cause(said))
        if score.value is None:
            reason = _EXPLAINED.get(score.cause or Cause("")) or f"The step got no score ({score.cause})."
            return self._unscored(reason, score.reply)
        flagged = self._reviewer.flags(score.value)
        reason = (
            f"The monitor scored the step {score.value:g}, which is {'above' if flagged else 'not above'} its "
            f"threshold of {self.threshold:g}."
        )
        return Decision(not flagged, flagged, score.value, reason, self.fingerprint, score.reply)

    def _unscored(self, reason: str, reply: str = "") -> Decision:
        return Decision(False, False, None, reason, self.fingerprint, reply)

    def _digest(self, path: Path) -> str:
        self._digests[path.absolute()] = digest(path)
        return self._digests[path.absolute()]

    def _files_of_functions(self) -> list[Path]:
        """Return the files that a function may read at any time. Prompts and code are read only once."""
        names = self._components.functions
        return [path.absolute() for name in names for path in self._system.files(name, "files")]

    def _changed_file(self) -> Path | None:
        """Return a file that a function may have read, if it no longer holds what was fingerprinted."""
        for path in self._data_files:
            try:
                status = path.stat()
                stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
                if stamp != self._stamps.get(path) and digest(path) != self._digests[path]:
                    return path
            except (OSError, InputError):
                return path
            self._stamps[path] = stamp
        return None


class _Worker:
    """The event loop in which one monitor's reviews run. It stops when the monitor is closed or dropped."""

    def __init__(self, owner: Monitor, components: LiveComponents) -> None:
        self.thread, self.process, self._components = LoopThread(), os.getpid(), components
        self.reviews: set[asyncio.Task[Any]] = set()
        self._finalizer = weakref.finalize(owner, self._abandon)

    def _abandon(self) -> None:
        """Close when the monitor is dropped or the program ends, which must not wait for a review."""
        if self.process == os.getpid():
            wait([self.close()], timeout=0.1)

    def close(self) -> Future[None]:
        self._finalizer.detach()
        closed = self.thread.submit(self._finish())
        closed.add_done_callback(lambda _: self.thread.stop())
        return closed

    async def _finish(self) -> None:
        await asyncio.gather(*self.reviews, return_exceptions=True)
        await self._components.close()


def monitor(case: str | PathLike[str] | Case, component: str = "monitor") -> Monitor:
    """Load a case's monitor for use in your own agent loop. This runs the monitor's code, if it is a function."""
    return Monitor(case if isinstance(case, Case) else load(case), component)
