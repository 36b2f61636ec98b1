import subprocess
import sys
from typing import NamedTuple

# A child starts out with its parent's peak memory, so it needs a small parent.
_PARENT = """
import os, subprocess, sys, time
began = time.monotonic()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, time.monotonic() - began, used.ru_maxrss * 1024)
"""


class Usage(NamedTuple):
    cpu: float
    wall: float
    peak_bytes: float


def usage_of(command, **options):
    done = subprocess.run(
        [sys.executable, "-c", _PARENT, *map(str, command)], capture_output=True, check=True, **options
    )
    code, *used = map(float, done.stdout.split())
    assert code == 0, done.stderr.decode()
    return Usage(*used)
