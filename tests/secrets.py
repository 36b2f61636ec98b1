"""Input with a marker wherever people keep secrets, and a search for it."""

import sys

import pyarrow as pa
import pyarrow.parquet as pq

MARK = "HUSH_"


def container(name):
    probe = {
        "path": f"/health?key={MARK}probe",
        "port": 80,
        "httpHeaders": [{"name": "Authorization", "value": f"{MARK}header"}],
    }
    return {
        "name": name,
        "image": f"registry.test/{MARK}image",
        "command": ["sh", "-c", f"login {MARK}command"],
        "args": [f"--key={MARK}argument"],
        "env": [{"name": "KEY", "value": f"{MARK}environment"}],
        "livenessProbe": {"httpGet": probe},
        "lifecycle": {"preStop": {"exec": {"command": ["logout", f"{MARK}hook"]}}},
    }


def annotations():
    return {"site.test/key": f"{MARK}annotation", "kubernetes.io/change-cause": f"kubectl set env KEY={MARK}cause"}


def config_map(name):
    metadata = {"name": name, "namespace": "default"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"key": f"{MARK}data"}}


def profile(folder, url):
    """Its second fault fails, and says the value of the variable KEY."""
    flag, work = str(folder / "flag"), container("work")
    leaky = [sys.executable, "-c", "import os, sys; sys.exit('401 for ' + os.environ['KEY'])"]
    return {
        "pod": {
            "command": work.pop("command"),
            "patch": {"metadata": {"annotations": annotations()}, "spec": {"containers": [work]}},
        },
        "manifests": [config_map("${prefix}-keys")],
        "load": [{"name": "a", "jobs": 2, "runtime": "2s"}],
        "probes": [{"name": "p", "url": f"{url}/x?code={MARK}query", "rate": "1/s", "headers": {"X-Seat": f"{MARK}c"}}],
        "metrics": {"urls": [f"{url}/metrics?key={MARK}metrics"]},
        "faults": [
            {
                "kind": "exec",
                "for": "1s",
                "inject": ["sh", "-c", f"touch {flag} # {MARK}inject"],
                "heal": ["sh", "-c", f"rm {flag} # {MARK}heal"],
                "confirm": ["sh", "-c", f"test -e {flag} # {MARK}confirm"],
            },
            {"kind": "exec", "for": "1s", "inject": leaky, "heal": ["true"], "confirm": ["false"]},
        ],
    }


def leaks(folder):
    """Each file that has the marker, raw or once it is decoded, with the text around it."""
    found = {}
    for file in (each for each in folder.rglob("*") if each.is_file()):
        text = file.read_bytes().decode(errors="replace")
        if file.suffix == ".arrows":
            text += str(pa.ipc.open_stream(file.read_bytes()).read_all().to_pylist())
        elif file.suffix == ".parquet":
            text += str(pq.read_table(file).to_pydict())
        if (place := text.find(MARK)) >= 0:
            found[str(file.relative_to(folder))] = text[max(0, place - 80) : place + 40]
    return found
