"""Mutates the SQL, and counts the mutants that the quick tests kill: `python -m tests.mutants.run`.

The tests first run unchanged, to learn which files each of them reads. A mutant then meets only the tests that read its
file, the likeliest first, until one fails. One that is not valid SQL is not counted.
"""

import argparse
import inspect
import random
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from stormgpu.judge import evaluation
from stormgpu.judge.definitions import definitions
from stormgpu.judge.model import Model
from stormgpu.spec import shipped
from stormgpu.spec.catalog import catalog
from tests.mutants.mutations import mutants

TESTS = ["tests/judge", "tests/report", "tests/rundir"]
TARGET = 0.95
_INVALID = re.compile(r"(Parser|Binder|Catalog) Error")


def failure(item):
    """What a test says if it fails. It can be run any number of times."""
    item._initrequest()
    return next((report.longreprtext for report in runtestprotocol(item, log=False) if report.failed), None)


class Campaign:
    def __init__(self, root, options):
        self.root, self.options = root, options
        # By name of a file, each test that reads it, and how much it found there.
        self.readers = defaultdict(Counter)
        self.outcomes = Counter()

    def learn(self, items):
        build, decide = Model._build, evaluation._decide

        def built(model, names):
            build(model, names)
            for name in model.built:
                self.readers[name][item] = 0
            schedulers[item] |= {name.split("_")[1] for name in model._definitions if name.startswith("_")}

        def decided(result, kind):
            decide(result, kind)
            self.readers[kind.name][item] += bool(result.examined) + 2 * bool(result.violations or result.set_aside)

        self.schedulers = schedulers = defaultdict(set)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Model, "_build", built)
            patch.setattr(evaluation, "_decide", decided)
            for item in items:
                if said := failure(item):
                    pytest.exit(f"{item.nodeid} fails with no mutant:\n{said}")

    def tests_of(self, file):
        breadth = Counter(item for readers in self.readers.values() for item in readers)
        owner = file.parent.name if file.parent.name in ("kueue", "volcano") else None
        readers = self.readers[file.stem]
        items = [item for item in readers if not owner or owner in self.schedulers[item]]
        random.Random(file.stem).shuffle(items)
        named = {item: file.stem.strip("_") in inspect.getsource(item.function) for item in items}
        return sorted(items, key=lambda item: (-named[item], -readers[item], breadth[item] // 40))

    def outcome(self, file, mutant, killers):
        sql = file.read_text()
        file.write_text(mutant.applied(sql))
        try:
            definitions.cache_clear()
            catalog.cache_clear()
            for item in list(dict.fromkeys([*killers, *self.tests_of(file)]))[: self.options.most]:
                if said := failure(item):
                    killers.insert(0, item)
                    return "invalid" if _INVALID.search(said) else "killed"
            return "survived"
        finally:
            file.write_text(sql)

    def pytest_runtestloop(self, session):
        self.learn(session.items)
        folders = ("staging", "contract", "schedulers", "model", "checks")
        files = sorted(file for folder in folders for file in (self.root / folder).rglob("*.sql"))
        every = [(file, mutant) for file in files for mutant in mutants(file.read_text())]
        random.Random(self.options.seed).shuffle(every)
        killers = defaultdict(list)
        for file, mutant in every:
            outcome = self.outcome(file, mutant, killers[file])
            self.outcomes[outcome] += 1
            sql = file.read_text()
            change = f"{' '.join(sql[mutant.start : mutant.end].split())[:80]!r} to {mutant.text.strip()!r}"
            place = f"{file.relative_to(self.root)}:{sql.count(chr(10), 0, mutant.start) + 1}"
            print(f"{outcome:8} {place}: {change}", flush=True)
            if self.outcomes["killed"] + self.outcomes["survived"] == self.options.count:
                break
        return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300, help="how many mutants to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--most", type=int, help="give each mutant at most this many tests, for a quick lower bound")
    parser.add_argument("tests", nargs="*", default=TESTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(shipped.MODEL.parent, Path(folder) / "analysis")
        shipped.LAYERS = tuple(root / layer.name for layer in shipped.LAYERS)
        shipped.MODEL, shipped.SCHEDULERS, shipped.CHECKS = root / "model", root / "schedulers", root / "checks"
        campaign = Campaign(root, options)
        arguments = ["-q", "-s", "-m", "not lab", "--tb=line", "--basetemp", f"{folder}/tests", *options.tests]
        if code := pytest.main(arguments, plugins=[campaign]):
            return code
    killed, tried = campaign.outcomes["killed"], campaign.outcomes["killed"] + campaign.outcomes["survived"]
    print(f"{killed} of {tried} mutants were killed, {killed / tried:.1%}")
    return killed < TARGET * tried


if __name__ == "__main__":
    sys.exit(main())
