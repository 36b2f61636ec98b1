"""A real S3 server on loopback: SeaweedFS, from conda-forge."""

import contextlib
import json
import os
import socket
import subprocess
import sys

import psutil
import trio

from stormgpu.lab.cache import conda_programs
from tests.program import wait_for

VERSION = "4.18"
_PORTS = [f"{part}.port{grpc}" for part in ("master", "volume", "filer", "s3") for grpc in ("", ".grpc")]
# Only a file system that is made from a URI takes its endpoint from the environment.
_CLIENT = """
import json, os, sys
from pyarrow import fs
s3 = fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], region="us-east-1", allow_bucket_creation=True)
"""


class S3:
    def __init__(self, port):
        # With a region, keys and an endpoint, the AWS library looks nothing up elsewhere.
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "tester",
            "AWS_SECRET_ACCESS_KEY": "only-for-tests",
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def script(self, text, *arguments):
        """In a process of its own, since the library reads the environment once."""
        command = [sys.executable, "-c", _CLIENT + text, *arguments]
        return subprocess.run(command, env=os.environ | self.env, capture_output=True, check=False)

    def files(self, prefix):
        text = (
            "paths = [f.path for f in s3.get_file_info(fs.FileSelector(sys.argv[1], recursive=True)) if f.is_file]\n"
            "print(json.dumps({path: s3.open_input_file(path).read().hex() for path in paths}))"
        )
        found = json.loads(self.script(text, prefix).stdout)
        return {path.removeprefix(f"{prefix}/"): bytes.fromhex(content) for path, content in found.items()}


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def open_s3(folder):
    """It has the bucket `runs`."""
    weed = trio.run(conda_programs, f"seaweedfs-{VERSION}", [f"seaweedfs=={VERSION}"], ["weed"], print, "") / "weed"
    ports = dict(zip(_PORTS, _free_ports(len(_PORTS)), strict=True))
    server = S3(ports["s3.port"])
    keys = {"accessKey": server.env["AWS_ACCESS_KEY_ID"], "secretKey": server.env["AWS_SECRET_ACCESS_KEY"]}
    identity = {"name": "tester", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "dir": folder, "s3.config": folder / "s3.json", **ports}
    flags |= {"master.telemetry": "false", "s3.port.iceberg": 0, "master.volumeSizeLimitMB": 64, "volume.max": 32}
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as child:

        def listening():
            assert child.poll() is None, (folder / "log").read_text()
            return {each.laddr for each in psutil.Process(child.pid).net_connections() if each.status == "LISTEN"}

        try:
            wait_for(lambda: ("127.0.0.1", ports["s3.port"]) in listening())
            assert {host for host, _ in listening()} == {"127.0.0.1"}
            # The first object with content waits for the server to make room.
            probe = (
                "s3.create_dir('runs')\nwith s3.open_output_stream('runs/probe') as file: file.write(bytes(1 << 20))"
            )
            wait_for(lambda: server.script(probe).returncode == 0)
            yield server
        finally:
            child.kill()
