"""Seeded properties of the parsers of dates and of the Standard Workload Format."""

import random
from datetime import datetime, timedelta

import pytest

from stormgpu.errors import InputError
from tests.plan.test_traces import jobs

FORMATS = ["%Y-%m-%d %H:%M:%S", "%Y/%m/%dT%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S"]
FORMATS += ["%d %b %Y %H:%M:%S", "%B %d, %Y %I:%M:%S%p", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ"]
NOISE = [*"0123456789-/.:; ,TZ+eE\t\n", "PM", "Feb", "99", "-1", "1e99", "\u0663", "9" * 400]


def moments(rng):
    first = datetime(2020, 1, 1) + timedelta(seconds=rng.randrange(10**8))
    return sorted([first + timedelta(seconds=rng.randrange(20 * 86_400)) for _ in range(4)] + [first.replace(day=13)])


def dated(times, pattern):
    return "at;gpus\n" + "".join(f"{each:{pattern}};1\n" for each in times)


def swf(rng):
    rows = [(n, n * 10, rng.randrange(99), rng.randrange(1, 999), rng.randint(1, 8)) for n in range(5)]
    return rows, "; MaxNodes: 4\n; MaxProcs: 32\n" + "".join(f"{' '.join(map(str, r))}{' -1' * 13}\n" for r in rows)


@pytest.mark.parametrize("pattern", FORMATS)
def test_dates_come_back_as_far_apart_as_they_were(tmp_path, pattern):
    rng = random.Random(pattern)
    for times in (moments(rng) for _ in range(10)):
        found = jobs(tmp_path, dated(times, pattern))
        assert [job.at_s for job in found] == [(each - times[0]).total_seconds() for each in times]


def test_standard_workloads_come_back_as_written(tmp_path):
    rng = random.Random(0)
    for rows, text in (swf(rng) for _ in range(20)):
        found = [(job.at_s, job.site_wait_s, job.runtime_s, job.cpu_milli / 1000) for job in jobs(tmp_path, text)]
        assert found == [row[1:] for row in rows]


@pytest.mark.parametrize("sample", [lambda rng: swf(rng)[1], lambda rng: dated(moments(rng), rng.choice(FORMATS))])
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, sample):
    rng, refusals = random.Random(0), []
    for _ in range(300):
        text = sample(rng)
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(text))
            text = text[:place] + rng.choice(NOISE) + text[place + rng.randrange(3) :]
        try:
            assert all(job.at_s >= 0 for job in jobs(tmp_path, text))
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 300 and all(".csv" in each or ".yaml" in each for each in refusals)
