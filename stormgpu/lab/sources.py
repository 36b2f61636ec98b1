"""Where an add-on can come from: a Go module, container images, and a manifest in a file or at a URL."""

import os
import shutil
import tarfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import httpx
import msgspec
import yaml

from stormgpu.errors import InputError, ToolError
from stormgpu.kube.api import Json
from stormgpu.lab.cache import Say, conda_programs, run_tool
from stormgpu.spec.foreign import load_documents
from stormgpu.spec.text import read_text

GO_VERSION = "1.26.3"
CRANE_VERSION = "0.21.6"
_MANIFEST_BYTES = 64 << 20


class _Module(msgspec.Struct, rename="pascal"):
    dir: str


@dataclass(frozen=True)
class Go:
    scratch: Path
    say: Say
    # What to do about a failure.
    hint: str

    async def download(self, module: str, version: str) -> Path:
        """The folder of its source."""
        self.say(f"Downloading {module}@{version}")
        output = await self._run(["mod", "download", "-json", f"{module}@{version}"], f"cannot download {module}")
        return Path(msgspec.json.decode(output[output.index("{") :], type=_Module).dir)

    async def install(self, package: str, version: str, program: Path) -> None:
        arguments = ["install", "-ldflags=-s -w", f"{package}@{version}"]
        await self._run(arguments, f"cannot build {package}@{version}", GOBIN=str(program.parent))
        program.with_name(package.rpartition("/")[2]).rename(program)

    async def _run(self, arguments: list[str], failure: str, **env: str) -> str:
        scratch, say = self.scratch, self.say
        env |= {"CGO_ENABLED": "0", "GO111MODULE": "on", "GOWORK": "off"}
        go: str | Path | None = shutil.which("go")
        if not go:
            hint = "Check the network, or put Go on PATH."
            go = await conda_programs(f"go-{GO_VERSION}", [f"go-nocgo=={GO_VERSION}"], ["go"], say, hint) / "go"
            # Someone without Go has no use for several GB of its caches, so these go with the scratch folder.
            env |= {"GOPATH": str(scratch / "go"), "GOCACHE": str(scratch / "go-build"), "GOFLAGS": "-modcacherw"}
        return await run_tool([go, "-C", scratch, *arguments], say, failure, self.hint, env)


async def unpack(image: str, names: Collection[str], into: Path, say: Say) -> None:
    """Copies the image's executables of those names, preferring the ones nearest its root."""
    hint = "Check the network, or use --from."
    crane = await conda_programs(f"crane-{CRANE_VERSION}", [f"crane=={CRANE_VERSION}"], ["crane"], say, hint) / "crane"
    into.mkdir(exist_ok=True)
    archive = into / "image.tar"
    platform = {"aarch64": "linux/arm64"}.get(os.uname().machine, "linux/amd64")
    say(f"Pulling {image}")
    command: list[str | Path] = [crane, "export", "--platform", platform, "--", image, archive]
    await run_tool(command, say, f"cannot pull {image}", "Check the image's name, the network and your registry login.")
    try:
        with tarfile.open(archive) as files:
            programs = [m for m in files if m.isfile() and m.mode & 0o111 and PurePosixPath(m.name).name in names]
            for member in sorted(programs, key=lambda member: -len(PurePosixPath(member.name).parts)):
                content = files.extractfile(member)
                assert content
                with (into / PurePosixPath(member.name).name).open("wb") as program:
                    shutil.copyfileobj(content, program)
    except tarfile.TarError as error:
        raise ToolError(f"cannot unpack {image}: {error}") from error
    archive.unlink()


async def read_manifest(source: str, say: Say) -> str:
    if not source.lower().startswith(("http://", "https://")):
        return read_text(Path(source), _MANIFEST_BYTES)
    say(f"Downloading {source}")
    content = bytearray()
    try:
        async with httpx.AsyncClient(follow_redirects=True, timeout=60) as web, web.stream("GET", source) as reply:
            if not reply.is_success:
                raise ToolError(f"cannot download {source}: status {reply.status_code}", "Check --version or the URL.")
            async for part in reply.aiter_bytes():
                content += part
                if len(content) > _MANIFEST_BYTES:
                    raise InputError(f"{source} is larger than the limit of {_MANIFEST_BYTES >> 20} MiB")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ToolError(f"cannot download {source}: {error}", "Give --manifest a file instead.") from error
    return content.decode("utf-8-sig", errors="replace")


def parse_objects(text: str, origin: str) -> list[Json]:
    try:
        documents = [each for each in load_documents(text, origin) if isinstance(each, dict)]
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from error
    listed = [item for each in documents if isinstance(each.get("items"), list) for item in each["items"]]
    return [each for each in (*documents, *listed) if isinstance(each, dict)]
