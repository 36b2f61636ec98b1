"""`lab install` of a scheduler, with stand-in programs, from a folder and from servers of our own on loopback."""

import functools
import http.server
import json
import os
import socket
import subprocess
import tarfile
import threading

import pytest
import trio

from stormgpu.lab.cache import cache_dir, conda_programs
from stormgpu.lab.sources import CRANE_VERSION
from tests.program import stormgpu, wait_for

PROGRAMS = ("vc-scheduler", "vc-controller-manager")
KAI = ("scheduler", "binder", "podgrouper")
DEFINITION = {
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "podgroups.scheduling.volcano.sh"},
    "spec": {"versions": [{"name": "v1beta1"}]},
}


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def cli(cache):
    return functools.partial(stormgpu, env={**os.environ, "STORMGPU_CACHE": str(cache)})


@pytest.fixture
def build(tmp_path):
    folder = tmp_path / "build"
    folder.mkdir()
    for name in (*PROGRAMS, *KAI):
        (folder / name).write_text(f"#!/bin/sh\necho {name}\n")
        (folder / name).chmod(0o755)
    (folder / "release.yaml").write_text(f"{json.dumps({'kind': 'Deployment'})}\n---\n{json.dumps(DEFINITION)}")
    return folder


@pytest.fixture
def web(build):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=build)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def registry(build, cache):
    """Holds one image for each program."""
    name = f"crane-{CRANE_VERSION}"
    crane = trio.run(conda_programs, name, [f"crane=={CRANE_VERSION}"], ["crane"], print, "") / "crane"
    cache.mkdir()
    (cache / name).symlink_to(cache_dir() / name)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    with subprocess.Popen([crane, "registry", "serve", "--address", f"127.0.0.1:{port}"]) as server:
        try:
            wait_for(listens)
            for program in (*PROGRAMS, *KAI):
                with tarfile.open(build / "layer.tar", "w") as layer:
                    layer.add(build / program, "workspace/app" if program in KAI else program)
                push = [crane, "append", "--oci-empty-base", "-f", build / "layer.tar", "-t"]
                subprocess.run([*push, f"127.0.0.1:{port}/{program}:mine"], check=True, capture_output=True)
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


def installed(done):
    assert done.returncode == 0, done.stderr
    folder = done.stdout.strip()
    return [
        subprocess.check_output(f"{folder}/volcano-{role}", text=True).strip() for role in ("scheduler", "controller")
    ]


def test_without_volcano_a_run_names_the_command(cli, tmp_path):
    done = cli("run", "smoke", "--scheduler", "volcano", "--out", tmp_path / "run")
    assert (done.returncode, "`stormgpu lab install volcano`" in done.stderr) == (4, True)


def test_from_a_folder_and_a_file_under_a_name_of_ones_own(cli, build, cache):
    done = cli("lab", "install", "volcano", "--from", build, "--manifest", build / "release.yaml", "--version", "mine")
    assert installed(done) == list(PROGRAMS)
    record = json.loads((cache / "volcano-mine" / "addon.json").read_text())
    assert record["objects"] == [DEFINITION]
    assert record["versions"]["volcano-scheduler"].startswith("mine (sha256:")


@pytest.mark.lab
def test_from_images_and_a_url(cli, registry, web):
    manifest = ["--manifest", f"{web}/release.yaml", "--version", "mine"]
    images = [word for program in PROGRAMS for word in ("--image", f"{registry}/{program}:mine")]
    assert installed(cli("lab", "install", "volcano", *images, *manifest)) == list(PROGRAMS)
    half = cli("lab", "install", "volcano", *images[:2], *manifest)
    assert (half.returncode, "found no program vc-controller-manager" in half.stderr) == (2, True)
    absent = cli("lab", "install", "volcano", "--image", f"{registry}/nothing:here", *manifest)
    assert (absent.returncode, "cannot pull" in absent.stderr) == (4, True)


@pytest.mark.lab
def test_programs_that_have_one_name_are_told_apart_by_their_images(cli, registry, build):
    kind = {"metadata": {"name": "podgroups.scheduling.run.ai"}, "spec": {"versions": [{"name": "v2alpha2"}]}}
    (build / "kai.yaml").write_text(json.dumps(DEFINITION | kind))
    images = [word for program in KAI for word in ("--image", f"{registry}/{program}:mine")]
    done = cli("lab", "install", "kai", *images, "--manifest", build / "kai.yaml", "--version", "mine")
    assert [subprocess.check_output(f"{done.stdout.strip()}/kai-{each}", text=True).strip() for each in KAI] == [*KAI]


def test_a_build_of_ones_own_does_not_take_the_name_of_a_release(cli, build, cache):
    for arguments in (["kueue", "--image", "127.0.0.1:1/kueue:patched"], ["kueue", "--from", build]):
        done = cli("lab", "install", *arguments, "--manifest", build / "release.yaml")
        assert (done.returncode, "Name it with --version" in done.stderr) == (2, True)
    install = functools.partial(cli, "lab", "install", "volcano", "--from", build, "--manifest", build / "release.yaml")
    assert installed(install()) == list(PROGRAMS)
    [record] = cache.glob("volcano-*/addon.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"official": True}))
    assert install().returncode == 2


def test_an_install_that_fails_leaves_the_last_one_as_it_was(cli, build, cache, web):
    install = functools.partial(cli, "lab", "install", "volcano", "--from", build, "--manifest")
    good = install(build / "release.yaml")
    (build / "other.yaml").write_text("kind: Deployment")
    (build / "broken.yaml").write_text("a: [")
    for manifest, code, words in [
        (build / "other.yaml", 2, "does not define podgroups"),
        (build / "broken.yaml", 2, "not valid YAML"),
        (build / "absent.yaml", 2, "absent.yaml"),
        (f"{web}/absent.yaml", 4, "status 404"),
    ]:
        done = install(manifest)
        assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (code, True, False), done.stderr
    assert installed(good) == list(PROGRAMS)
    assert not list(cache.glob("*.partial"))
