"""The official binaries of Kubernetes and etcd, checked against the checksums that are published beside them."""

import hashlib
import shutil
import tarfile
from pathlib import Path

from stormgpu.errors import ToolError
from stormgpu.lab import install, sources
from stormgpu.lab.cache import Say, publish, workshop
from stormgpu.spec import kubernetes

KUBERNETES = "https://dl.k8s.io/release"
ETCD = "https://github.com/etcd-io/etcd/releases/download"
# By the first minor of Kubernetes that is tested with it.
_ETCD_RELEASES = {0: "3.5.21", 34: "3.6.5", 36: "3.6.8", 37: "3.7.0"}
_PROGRAM_BYTES = 1 << 30
_HINT = "Check --version and the network, or give --mirror and --etcd-mirror."


async def install_official(version: str, mirror: str | None, etcd_mirror: str | None, say: Say) -> Path:
    """Replaces whatever is installed as that release, but only once all of it has been checked."""
    install.require_linux()
    release, arch = kubernetes.release(version), sources.architecture()
    kubernetes.check_exact(release)
    etcd = _ETCD_RELEASES[max(first for first in _ETCD_RELEASES if first <= kubernetes.minor(release))]
    target = install.folder_of(release)
    async with workshop(target, say) as scratch:
        made = scratch / "made" / "bin"
        made.mkdir(parents=True)
        for name in (each for each in install.PROGRAMS.values() if each != "etcd"):
            url = f"{(mirror or KUBERNETES).rstrip('/')}/v{release}/bin/linux/{arch}/{name}"
            await _fetch(url, f"{url}.sha256", made / name, say)
        base, name = f"{(etcd_mirror or ETCD).rstrip('/')}/v{etcd}", f"etcd-v{etcd}-linux-{arch}"
        archive = scratch / f"{name}.tar.gz"
        await _fetch(f"{base}/{archive.name}", f"{base}/SHA256SUMS", archive, say)
        _extract(archive, f"{name}/etcd", made / "etcd")
        for program in made.iterdir():
            program.chmod(0o755)
        publish(made.parent, target)
    return target / "bin"


async def _fetch(url: str, sums_url: str, path: Path, say: Say) -> None:
    """A line of checksums is a digest, with its file's name if there are several."""
    say(f"Downloading {url}")
    sums = bytearray()
    await sources.download(sums_url, sums.extend, 1 << 20, _HINT)
    lines = [line.split() for line in sums.decode(errors="replace").lower().splitlines()]
    published = [words[0] for words in lines if words and words[1:] in ([], [path.name], [f"*{path.name}"])]
    if not published:
        raise ToolError(f"{sums_url} has no checksum for {path.name}", _HINT)
    with path.open("w+b") as file:
        await sources.download(url, file.write, _PROGRAM_BYTES, _HINT)
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != published[0]:
        raise ToolError(
            f"{url} does not match {sums_url}: its SHA-256 is {digest}",
            "Nothing was installed. Try again, or use another mirror.",
        )


def _extract(archive: Path, member: str, path: Path) -> None:
    try:
        with tarfile.open(archive) as files, path.open("wb") as program:
            if not (content := files.extractfile(member)):
                raise KeyError(member)
            shutil.copyfileobj(content, program)
    except (tarfile.TarError, KeyError) as error:
        raise ToolError(f"cannot take {member} out of {archive.name}: {error}", _HINT) from error
