"""Real processes on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=180):
    """The first true value of `condition`. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return value


@contextmanager
def serving(command, port, **options):
    """Run a command until the block ends, which starts once it listens on `port`."""
    process = subprocess.Popen([str(part) for part in command], **options)
    try:
        wait_until(lambda: listens(port) or process.poll() is not None)
        assert process.poll() is None, "the server stopped"
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:  # it may have inherited a SIGTERM that is ignored
            process.kill()
            process.wait()
