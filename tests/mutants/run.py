"""Mutates the SQL, and counts the mutants that the quick tests kill: `python -m tests.mutants.run`.

Each test meets every mutant that is still alive. A kill counts once that test has also failed in a plain run, and
pytest's cache keeps which test it was, to try it first next time. A mutant that is not valid SQL is not counted.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import pytest

from stormgpu.spec import shipped
from tests.mutants.mutations import mutants
from tests.mutants.trial import INVALID, Trial, plain

TESTS = ["tests/judge", "tests/report", "tests/rundir"]
TARGET = 0.95


class Campaign:
    def __init__(self, alive, *, quick):
        self.alive, self.quick, self.killed = alive, quick, []

    def _entry(self, mutant):
        return f"mutants/{mutant.file.parent.name}/{mutant.file.stem}"

    def _settle(self, mutant, item, said):
        if said:
            self.alive.remove(mutant)
            self.killed += [] if INVALID.search(said) else [mutant]
            known = self.cache.get(self._entry(mutant), {})
            self.cache.set(self._entry(mutant), known | {mutant.key: [item.nodeid, said[:200]]})

    def _recall(self, items):
        for mutant in list(self.alive):
            test, said = self.cache.get(self._entry(mutant), {}).get(mutant.key, (None, None))
            if said and self.quick:
                self.alive.remove(mutant)
                self.killed += [] if INVALID.search(said) else [mutant]
            elif test in items:
                self._settle(mutant, items[test], plain(items[test], mutant))

    def pytest_runtestloop(self, session):
        self.cache = session.config.cache
        self._recall({item.nodeid: item for item in session.items})
        for number, item in enumerate(random.Random(0).sample(session.items, len(session.items))):
            if number % 50 == 0:
                print(f"{len(self.alive)} alive after {number} of {len(session.items)} tests", flush=True)
            if self.quick and not self.alive:
                break
            with Trial(item) as trial:
                if said := trial.first():
                    pytest.exit(f"{item.nodeid} fails with no mutant:\n{said}")
                for mutant in list(self.alive):
                    said = trial.against(mutant)
                    self._settle(mutant, item, said if self.quick else said and plain(item, mutant))
        return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=320, help="how many mutants to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--sql",
        nargs="+",
        type=Path,
        help="take every mutant of these files that no test is known to kill, and confirm no kill",
    )
    parser.add_argument("--tests", nargs="+", default=TESTS)
    options = parser.parse_args()
    folders = (*shipped.LAYERS, shipped.SCHEDULERS, shipped.CHECKS)
    files = options.sql or sorted(file for folder in folders for file in folder.rglob("*.sql"))
    every = [mutant for file in files for mutant in mutants(file.resolve())]
    drawn = every if options.sql else random.Random(options.seed).sample(every, options.count)
    campaign = Campaign(drawn, quick=bool(options.sql))
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["-q", "-s", "-m", "not lab", "--tb=line", "--basetemp", f"{folder}/tests", *options.tests]
        if code := pytest.main(arguments, plugins=[campaign]):
            return code
    for mutant in sorted(campaign.alive):
        print(mutant)
    killed, tried = len(campaign.killed), len(campaign.killed) + len(campaign.alive)
    print(f"{killed} of {tried} mutants were killed")
    return killed < TARGET * tried


if __name__ == "__main__":
    sys.exit(main())
