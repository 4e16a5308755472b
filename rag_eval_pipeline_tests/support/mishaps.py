"""Commands run in a process of their own, to which something happens."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time

from typer.testing import CliRunner

from rag_eval_pipeline.cli.app import app

_CHANGES = ("os.rename", "os.remove", "fcntl.flock", "subprocess.Popen")

# Each child starts warm, so that a kill falls in the work and not in an import.
_children = multiprocessing.get_context("forkserver")
_children.set_forkserver_preload([__name__, f"{__package__}.warm"])


def run(root, arguments, **mishap):
    """What `_child` reports, or None if it was killed first."""
    receiver, sender = _children.Pipe(duplex=False)
    child = _children.Process(target=_child, args=(root, arguments, sender), kwargs=mishap)
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        child.join()
        assert child.exitcode in (0, -signal.SIGKILL)


def _child(root, arguments, sender, kill_after=None, kill_at_step=None, room=None):
    """A step is a moment before a file is replaced or removed, a lock taken, or a program run."""
    steps, start = 0, time.monotonic()

    def kill():
        os.kill(os.getpid(), signal.SIGKILL)

    def count(event, _):
        nonlocal steps
        if event in _CHANGES and (steps := steps + 1) == kill_at_step:
            kill()

    sys.addaudithook(count)
    if kill_after is not None:
        threading.Timer(kill_after, kill).start()
    if room is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    result = CliRunner().invoke(app, [*arguments, "--project", str(root)])
    seconds = time.monotonic() - start
    sender.send(
        {"code": result.exit_code, "said": result.stderr, "steps": steps, "seconds": seconds}
    )
    os._exit(0)
