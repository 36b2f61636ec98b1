"""Runs the installed command as a user would."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import yaml

from stormgpu.lab.addons import installed
from stormgpu.spec.profile import LabSettings

PROGRAM = str(Path(sys.executable).with_name("stormgpu"))
PATIENCE_S = 300
# The first run on Kueue builds it.
FIRST_RUN_S = 1800
needs_volcano = pytest.mark.skipif(
    not installed("volcano", LabSettings().version_of("volcano")),
    reason="Volcano is absent: run `stormgpu lab install volcano`",
)
OPENB = Path(os.environ.get("OPENB_TRACES", "absent")).absolute()
needs_openb = pytest.mark.skipif(not OPENB.is_dir(), reason="set OPENB_TRACES to a folder with Alibaba's openb trace")
VOLCANO = pytest.param("volcano", marks=needs_volcano)


def stormgpu(*arguments, **options):
    command = [PROGRAM, *map(str, arguments)]
    options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(command, capture_output=True, text=True, timeout=FIRST_RUN_S, check=False, **options)


def wait_for(condition):
    give_up = time.monotonic() + PATIENCE_S / 2
    while not (found := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.05)
    return found


def write_profile(folder, **profile):
    path = folder / "profile.yaml"
    path.write_text(yaml.safe_dump(profile))
    return path


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Outcome:
    """A run that is over."""

    def __init__(self, path, code, output):
        self.path, self.code, self.output = path, code, output
        print(output)  # noqa: T201  (pytest shows it whole if the test fails)

    def __repr__(self):
        return f"exit {self.code}"

    @property
    def verdict(self):
        return json.loads((self.path / "verdict.json").read_text())

    @property
    def manifest(self):
        return json.loads((self.path / "manifest.json").read_text())

    @property
    def failed(self):
        return {check["name"] for check in self.verdict["checks"] if check["verdict"] == "fail"}

    @property
    def sound(self):
        """It passed, or failed only because Volcano left jobs in Restarting, which is among the findings."""
        if self.code != 1 or self.manifest["scheduler"] != "volcano":
            return self.code == 0
        phases = self.sql("""
            SELECT DISTINCT arg_max(object ->> '$.status.state.phase', resource_version) AS phase
            FROM events JOIN jobs ON job = name
            WHERE events.kind = 'Job' AND state = 'pending'
            GROUP BY name
        """)
        return phases == [{"phase": "Restarting"}] and self.failed <= {"no_stuck_jobs", "recovery_time"}

    def check(self, name, stat=None):
        return next(each for each in self.verdict["checks"] if each["name"] == name and stat in (None, each["stat"]))

    def sql(self, query):
        done = stormgpu("sql", self.path, query, "--format", "json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


def run(folder, profile, *arguments):
    """`profile` is a shipped name, or the content of one."""
    source = write_profile(folder, **profile) if isinstance(profile, dict) else profile
    done = stormgpu("run", source, "--out", folder / "run", *arguments)
    return Outcome(folder / "run", done.returncode, done.stderr + done.stdout)


class Running:
    """A run that is going on."""

    def __init__(self, folder, child):
        self.path, self._log, self.child = folder / "run", folder / "output", child
        self.process = psutil.Process(child.pid)

    def wait_for_output(self, text):
        wait_for(lambda: text in self._log.read_text() or self.child.poll() is not None)
        assert text in self._log.read_text()

    def descendant(self, word):
        return next(each for each in self.process.children(recursive=True) if word in " ".join(each.cmdline()))

    def private_folder(self):
        return Path(self.descendant("shutil.rmtree").cmdline()[-1])

    def finish(self):
        return Outcome(self.path, self.child.wait(PATIENCE_S), self._log.read_text())


@contextlib.contextmanager
def running(folder, profile, *arguments, **options):
    command = [PROGRAM, "run", write_profile(folder, **profile), "--out", folder / "run", *arguments]
    with (folder / "output").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log, **options) as child:
        try:
            yield Running(folder, child)
        finally:
            child.kill()
