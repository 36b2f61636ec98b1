import os
import subprocess

import psutil
import pytest

from stormgpu.lab.install import PROGRAMS
from tests.program import PROGRAM, gone, run, stormgpu, wait_for


@pytest.mark.lab
def test_an_interrupted_install_is_redone_and_two_at_once_share_it(tmp_path):
    options = {"env": {**os.environ, "STORMGPU_CACHE": str(tmp_path)}, "text": True}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "lab", "install"], **options, **pipes) as first:
        assert next(line for line in first.stderr if line.startswith("Downloaded"))
        children = psutil.Process(first.pid).children(recursive=True)
        first.kill()
    wait_for(lambda: all(map(gone, children)))

    rivals = [subprocess.Popen([PROGRAM, "lab", "install"], **options, **pipes) for _ in range(2)]
    folders, messages = zip(*(rival.communicate() for rival in rivals), strict=True)
    assert [rival.returncode for rival in rivals] == [0, 0], messages
    assert sum("Installing" in message for message in messages) == 1
    assert folders[0] == folders[1]
    assert not list(tmp_path.glob("*.partial"))
    for program in PROGRAMS.values():
        subprocess.run([f"{folders[0].strip()}/{program}", "--version"], check=True, capture_output=True)


@pytest.mark.lab
def test_a_version_that_does_not_exist_is_named(tmp_path):
    env = {**os.environ, "STORMGPU_CACHE": str(tmp_path)}
    done = stormgpu("lab", "install", "--set", "lab.kubernetes=1.34.999", env=env)
    assert done.returncode == 4
    assert "cannot install kubernetes-server=1.34.999" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_folder_of_binaries_must_hold_all_four(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "etcd").touch(mode=0o755)
    outcome = run(tmp_path, "smoke", "--set", f"lab.binaries={tmp_path / 'bin'}")
    assert outcome.code == 2, outcome
    assert "kube-apiserver, kube-controller-manager, kube-scheduler" in outcome.output


@pytest.mark.lab
def test_a_component_that_will_not_start_is_reported_with_its_log(tmp_path):
    own = stormgpu("lab", "install").stdout.strip()
    outcome = run(tmp_path, "smoke", "--set", f"lab.binaries={own}", "--set", "lab.flags.apiserver.no-such-flag=1")
    assert outcome.code == 4, outcome
    assert "apiserver-0 exited with status 1" in outcome.output
    assert "unknown flag: --no-such-flag" in outcome.output
    assert outcome.manifest["ended"] == "error"
