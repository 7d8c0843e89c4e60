"""The process that carries out one run for the workbench.

The server holds the other end of this process's standard input, and never writes to it. When that end closes,
because the user pressed Stop or because the server ended in any way, the run is interrupted.
"""

import _thread
import os
import signal
import sys
import threading
import time
from pathlib import Path

from safetycase.base.problems import InputError
from safetycase.workbench.jobs import GRACE, Ending, Order


def _interrupt_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # only a real signal wakes a thread that is waiting for a reply
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    time.sleep(GRACE)
    os._exit(1)


def _watch_server() -> None:
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # the case's code must not wait on the pipe
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    threading.Thread(target=_interrupt_when_closed, args=[pipe], daemon=True).start()


def _run(case: Path, order: Order) -> Ending:
    # Imported here so that a stop during these slow imports is an ordinary stop.
    from safetycase.models.caps import Caps
    from safetycase.pipeline import load
    from safetycase.runner.run import run_each

    caps = Caps.of(order.max_tokens, order.max_cost)
    [run] = run_each(load(case), [order.node], order.samples, order.more, caps, pilot=order.pilot)
    return Ending(how="finished" if run.finished else "capped")


def main(case: str, order: str, report: str) -> None:
    try:
        _watch_server()
        ending = _run(Path(case), Order.model_validate_json(order))
    except KeyboardInterrupt:
        ending = Ending(how="stopped")
    except InputError as error:
        ending = Ending(how="failed", problem=error.problem)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Path(report).write_text(ending.model_dump_json(), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
