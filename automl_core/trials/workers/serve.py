"""The worker process: reads pickled messages from its parent's pipe, and answers each job."""

import faulthandler
import gc
import logging
import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

from automl_core.errors import describe

logger = logging.getLogger(__name__)


def main() -> None:
    """The arguments name modules to import while the parent is still reading the table."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 0)  # What a component reads or prints must miss the pipes.
    os.dup2(2, 1)  # The parent keeps standard error.
    faulthandler.enable()  # A crash in compiled code leaves a traceback too.
    logging.basicConfig(level=logging.INFO)
    sys.breakpointhook = lambda *_, **__: logger.warning("breakpoint() stops only under --debug")
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    gc.disable()  # Imports make no garbage, and looking for it is a tenth of their time.
    for module in sys.argv[1:]:
        with suppress(Exception):  # The trial that needs it reports the failure.
            import_module(module)
    gc.freeze()
    gc.enable()

    shared: Any = None
    answer: tuple[Any, str | None]
    while True:
        try:
            new_shared, job, deadline = pickle.loads(inbox.get())
            if new_shared is not None:
                shared = pickle.loads(new_shared)
            with warnings.catch_warnings(action="ignore"):
                answer = (job(shared, deadline), None)
        except Exception as error:
            logger.exception("The job failed")
            answer = (None, describe(error))
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
        del answer


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends. Go with it, even in the middle of a job."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    if hasattr(os, "killpg"):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
