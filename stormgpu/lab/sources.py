"""Where programs come from: a Go module, container images, a URL, and a manifest in a file or at one."""

import os
import shutil
import tarfile
from collections.abc import Callable, Collection, Mapping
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


class _Name(msgspec.Struct, rename="pascal"):
    path: str


class _Replacement(msgspec.Struct, rename="pascal"):
    old: _Name


class GoMod(msgspec.Struct, rename="pascal"):
    go: str
    replace: list[_Replacement]


def architecture() -> str:
    """As Go names it."""
    return "arm64" if os.uname().machine == "aarch64" else "amd64"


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

    async def describe(self, source: Path) -> GoMod:
        output = await self._run(["mod", "edit", "-json", str(source / "go.mod")], f"cannot read {source}")
        return msgspec.json.decode(output[output.index("{") :], type=GoMod)

    async def build(self, packages: Mapping[str, str], linked: list[str], into: Path) -> None:
        """Of the module in the scratch folder. `packages` are by the names of their programs."""
        self.say("Downloading what they depend on")
        listing = ["list", "-mod=mod", "-deps", "-f", "{{if .Stale}}{{.ImportPath}}{{end}}", *packages.values()]
        left = {
            line for line in (await self._run(listing, "cannot download the modules")).splitlines() if " " not in line
        }
        total, step = len(left), max(len(left) // 10, 1)

        def compiling(package: str) -> None:
            if package in left:
                left.remove(package)
                if (total - len(left)) % step == 0:
                    self.say(f"Compiled {total - len(left):,} of {total:,} packages")

        for name, package in packages.items():
            arguments = [
                "build",
                "-mod=mod",
                "-v",
                f"-ldflags=-s -w {' '.join(linked)}",
                "-o",
                str(into / name),
                package,
            ]
            await self._run(arguments, f"cannot build {package}", compiling)

    async def _run(self, arguments: list[str], failure: str, hear: Say | None = None, /, **env: str) -> str:
        scratch, say = self.scratch, self.say
        env |= {"CGO_ENABLED": "0", "GO111MODULE": "on", "GOWORK": "off"}
        go: str | Path | None = shutil.which("go")
        if not go:
            hint = "Check the network, or put Go on PATH."
            go = await conda_programs(f"go-{GO_VERSION}", [f"go-nocgo=={GO_VERSION}"], ["go"], say, hint) / "go"
            # Someone without Go has no use for several GB of its caches, so these go with the scratch folder.
            env |= {"GOPATH": str(scratch / "go"), "GOCACHE": str(scratch / "go-build"), "GOFLAGS": "-modcacherw"}
        return await run_tool([go, "-C", scratch, *arguments], say, failure, self.hint, env, hear)


async def unpack(image: str, names: Collection[str], into: Path, say: Say) -> None:
    """Copies the image's executables of those names, preferring the ones nearest its root."""
    hint = "Check the network, or use --from."
    crane = await conda_programs(f"crane-{CRANE_VERSION}", [f"crane=={CRANE_VERSION}"], ["crane"], say, hint) / "crane"
    into.mkdir(exist_ok=True)
    archive = into / "image.tar"
    say(f"Pulling {image}")
    command: list[str | Path] = [crane, "export", "--platform", f"linux/{architecture()}", "--", image, archive]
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
    await download(source, content.extend, _MANIFEST_BYTES, "Check --version and the URL, or give --manifest a file.")
    return content.decode("utf-8-sig", errors="replace")


async def download(url: str, write: Callable[[bytes], object], limit_bytes: int, hint: str) -> None:
    try:
        async with httpx.AsyncClient(follow_redirects=True, timeout=60) as web, web.stream("GET", url) as reply:
            if not reply.is_success:
                raise ToolError(f"cannot download {url}: status {reply.status_code}", hint)
            size = 0
            async for part in reply.aiter_bytes():
                if (size := size + len(part)) > limit_bytes:
                    raise InputError(f"{url} is larger than the limit of {limit_bytes >> 20} MiB")
                write(part)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ToolError(f"cannot download {url}: {error}", hint) from error


def parse_objects(text: str, origin: str) -> list[Json]:
    try:
        documents = [each for each in load_documents(text, origin) if isinstance(each, dict)]
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from error
    listed = [item for each in documents if isinstance(each.get("items"), list) for item in each["items"]]
    return [each for each in (*documents, *listed) if isinstance(each, dict)]
