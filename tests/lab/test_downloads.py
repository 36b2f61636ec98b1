"""`lab install kubernetes`, from a server of our own on loopback that is laid out as the official ones are."""

import functools
import hashlib
import http.server
import os
import subprocess
import tarfile
import threading

import pytest

from stormgpu.lab.sources import architecture
from tests.program import stormgpu

ARCH = architecture()
ETCD = f"etcd-v3.7.0-linux-{ARCH}"


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Mirror:
    def __init__(self, root, url, cache):
        self.url, self.cache = url, cache
        self.kube, self.etcd = root / "k8s/v1.37.3/bin/linux" / ARCH, root / "etcd/v3.7.0"
        for folder in (self.kube, self.etcd):
            folder.mkdir(parents=True)
        for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler"):
            (self.kube / name).write_text(f"#!/bin/sh\necho {name} v1.37.3\n")
            (self.kube / f"{name}.sha256").write_text(digest(self.kube / name))
        (root / "program").write_text("#!/bin/sh\necho etcd 3.7.0\n")
        self.pack(root / "program", f"{ETCD}/etcd")

    def pack(self, program, name):
        archive = self.etcd / f"{ETCD}.tar.gz"
        with tarfile.open(archive, "w:gz") as files:
            files.add(program, name)
        (self.etcd / "SHA256SUMS").write_text(f"{'0' * 64}  etcd-darwin.zip\n{digest(archive)}  {archive.name}\n")

    def cli(self, *arguments):
        return stormgpu("lab", "install", *arguments, env={**os.environ, "STORMGPU_CACHE": str(self.cache)})

    def install(self, version="1.37"):
        mirrors = "--mirror", f"{self.url}/k8s/", "--etcd-mirror", f"{self.url}/etcd"
        return self.cli("kubernetes", "--version", version, *mirrors)


@pytest.fixture
def mirror(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield Mirror(tmp_path, f"http://127.0.0.1:{server.server_port}", tmp_path / "cache")
        server.shutdown()


def test_what_was_downloaded_is_what_a_run_takes(mirror):
    done = mirror.install()
    assert done.returncode == 0, done.stderr
    folder = done.stdout.strip()
    assert subprocess.check_output([f"{folder}/etcd"], text=True) == "etcd 3.7.0\n"
    again = mirror.cli("smoke", "--set", "lab.kubernetes=v1.37.3")
    assert (again.stdout.strip(), again.stderr) == (folder, "")


DAMAGE = {
    "kube-scheduler does not match": lambda m: (m.kube / "kube-scheduler").write_text("cut sh"),
    "tar.gz does not match": lambda m: (m.etcd / f"{ETCD}.tar.gz").write_text("cut sh"),
    "kube-apiserver.sha256: status 404": lambda m: (m.kube / "kube-apiserver.sha256").unlink(),
    "has no checksum for kube-apiserver": lambda m: (m.kube / "kube-apiserver.sha256").write_text(""),
    "has no checksum for etcd": lambda m: (m.etcd / "SHA256SUMS").write_text(f"{'0' * 64}  etcd-darwin.zip\n"),
    "cannot take etcd-v3.7.0": lambda m: m.pack(m.kube / "kube-scheduler", "../etcd"),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_nothing_is_installed_unless_all_of_it_checks_out(mirror, words):
    DAMAGE[words](mirror)
    done = mirror.install()
    assert (done.returncode, words in done.stderr) == (4, True), done.stderr
    assert [each.name for each in mirror.cache.iterdir() if each.suffix != ".lock"] == []


def test_a_bad_download_leaves_the_last_good_one(mirror):
    folder = mirror.install().stdout.strip()
    (mirror.kube / "kube-apiserver").write_text("cut sh")
    assert mirror.install().returncode == 4
    assert subprocess.check_output([f"{folder}/kube-apiserver"], text=True) == "kube-apiserver v1.37.3\n"


@pytest.mark.parametrize(
    ("version", "words"), [("1.39", "such as 1.39.0"), ("latest", "expected a Kubernetes version")]
)
def test_a_version_that_names_no_release(mirror, version, words):
    done = mirror.install(version)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
