"""Run a command, and write its seconds, CPU seconds and peak megabytes to a file.

Linux starts a process's peak memory at its parent's size. This script is a parent of a few MB.
"""

import os
import sys
from time import perf_counter

if __name__ == "__main__":
    figures, *command = sys.argv[1:]
    start = perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = perf_counter() - start
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(figures, "w", encoding="utf-8") as file:
        print(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6, file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
