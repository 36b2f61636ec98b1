"""The clock that can skip, and how other processes are put on it."""

import contextlib
import math
import platform
import signal
import subprocess
import sys
import time

import psutil
import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st
from trio.testing import wait_all_tasks_blocked

from stormgpu import clock
from stormgpu.lab import skipping, vdso
from stormgpu.lab.process import spawn
from stormgpu.lab.skipping import Pace, step_s
from stormgpu.lab.threads import Threads
from tests.program import wait_for

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="skipping needs x86-64")
DAY_S = 86_400
TELL = """
import sys, time
for line in sys.stdin:
    print(time.time(), time.monotonic(), time.clock_gettime(time.CLOCK_BOOTTIME), flush=True)
"""


@contextlib.contextmanager
def python(script, on_clock=True):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with spawn([sys.executable, "-ISc", script], on_clock=on_clock, **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def told(child):
    child.stdin.write(b"\n")
    return list(map(float, child.stdout.readline().split()))


def our_clocks():
    return [clock.unix(), clock.monotonic(), time.clock_gettime(time.CLOCK_BOOTTIME)]


def agrees(child):
    before, theirs, after = our_clocks(), told(child), our_clocks()
    return all(a - 1e-5 <= b <= c + 1e-5 for a, b, c in zip(before, theirs, after, strict=True))


@on_x86
def test_a_program_on_the_clock_follows_every_jump_and_no_other_does(own_clock):
    with python(TELL) as early, python(TELL, on_clock=False) as outsider:
        for seconds in (0, 0.999999999, 0.5, 400 * DAY_S):
            clock.skip(seconds)
            assert agrees(early)
        with python(TELL) as late:
            assert agrees(late)
        assert told(outsider)[0] <= time.time() < clock.unix() - 399 * DAY_S


def test_the_next_lab_begins_today_and_time_does_not_go_back(own_clock):
    clock.skip(DAY_S)
    before = clock.monotonic()
    clock.set_date_ahead(0)
    assert clock.skipped_s() == 0 and clock.unix() <= time.time() and clock.monotonic() >= before


def test_a_jump_ends_a_doze_and_no_rest_and_neither_is_a_deadline(own_clock):
    woken = []

    async def sleeper(sleep):
        await sleep(1000)
        woken.append(sleep)

    async def main():
        async with trio.open_nursery() as nursery:
            for sleep in (clock.doze, clock.rest):
                nursery.start_soon(sleeper, sleep)
            await wait_all_tasks_blocked()
            assert trio.lowlevel.current_statistics().seconds_to_next_deadline == math.inf
            nursery.start_soon(sleeper, trio.sleep)
            await wait_all_tasks_blocked()
            clock.skip(1001)
            await wait_all_tasks_blocked()
            nursery.cancel_scope.cancel()

    clock.run(main)
    assert set(woken) == {clock.doze, trio.sleep}


@on_x86
def test_the_self_test_passes_and_leaves_the_clock_alone(own_clock):
    assert skipping.self_test.__wrapped__() is None
    assert clock.skipped_s() == 0 and clock.monotonic() <= time.monotonic()


@on_x86
@pytest.mark.parametrize(
    ("part", "broken", "said"),
    [
        ("TRACE_ME", "sys.exit('ptrace is not allowed')", "ptrace is not allowed"),
        ("_POKE", 0xFFF, "ptrace: Input/output error"),
        ("_MMAP", 0xFFF, "mmap: Function not implemented"),
        ("put_on_clock", lambda pid, descriptor: vdso._trapped(pid) and vdso._ptrace(vdso._DETACH, pid), "not move"),
    ],
)
def test_the_self_test_says_what_a_kernel_refuses(own_clock, monkeypatch, part, broken, said):
    monkeypatch.setattr(vdso, part, broken)
    assert said in skipping.self_test.__wrapped__()


@on_x86
def test_a_process_is_asleep_only_while_every_thread_waits_for_a_timer_or_the_network():
    script = """
import select, sys, threading
def work():
    print(flush=True)
    sys.stdin.readline()
threading.Thread(target=work).start()
select.epoll().poll(600)
"""
    with python(script) as child, contextlib.closing(Threads(child.pid)) as threads:
        child.stdout.readline()
        # To us, a read could be one from a disk.
        assert threads.sleep() is None
        child.stdin.write(b"\n")

        def asleep():
            with contextlib.suppress(OSError):
                return threads.sleep()

        wait_for(lambda: asleep() == ([child.pid], 600))
        child.send_signal(signal.SIGSTOP)
        wait_for(lambda: psutil.Process(child.pid).status() == psutil.STATUS_STOPPED)
        assert threads.sleep() is None
        child.send_signal(signal.SIGCONT)
        wait_for(asleep)


def test_only_go_programs_can_be_put_on_the_clock(tmp_path):
    for name, content in {"script": b"#!/bin/sh\n# .gopclntab", "c": b"\x7fELF .text", "empty": b""}.items():
        (tmp_path / name).write_bytes(content)
        assert not skipping.is_go(tmp_path / name)


@settings(max_examples=200, derandomize=True, database=None)
@given(st.floats(0, 1e6), st.floats(0, 100), st.floats(0.1, 80), st.sampled_from([0, 20]))
def test_no_timer_fires_later_than_is_promised(quiet_s, timer_s, longest_s, exact_s):
    seconds = step_s(Pace(longest_s, exact_s), quiet_s, timer_s, bool)
    assert 0 < seconds <= longest_s
    assert seconds - timer_s <= max(0.0051, 0.05 * quiet_s * (quiet_s > exact_s))


def test_steps_are_long_only_once_all_has_settled_and_no_job_waits_for_a_timer():
    pace = Pace(1, settled_s=12)
    assert [step_s(pace, quiet_s, 0, lambda: False) for quiet_s in (10, 12, 500)] == [0.5, 12, 80]
    assert step_s(pace, 500, 0, lambda: True) == 1
