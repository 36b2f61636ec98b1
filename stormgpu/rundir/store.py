"""Where a run is kept: a path, or a URI of any pyarrow file system.

An object store cannot append, so a run that is kept under a URI is written and read in a local copy.
"""

import contextlib
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import pyarrow as pa
from pyarrow import fs

from stormgpu.errors import InputError, ToolError
from stormgpu.rundir.directory import check_free

_HINT = "Check the URI and the credentials. S3's come from AWS_ACCESS_KEY_ID and its like."
_CHUNK_BYTES = 8 << 20
# A file that keeps changing while the run goes on.
_PULSE = "pulse"
BEAT_EVERY_S = 2


def is_uri(where: str) -> bool:
    return bool(re.match(r"[A-Za-z][-+.A-Za-z0-9]*://", where))


class Store:
    def __init__(self, where: str) -> None:
        self.name, self.remote = where, is_uri(where)
        if re.match(r"[^/]*://[^/?]*:[^?]*@", where):
            raise InputError("a run's URI may not hold credentials, since the run records it", _HINT)
        try:
            self._fs, root = fs.FileSystem.from_uri(where if self.remote else str(Path(where).absolute()))
        except (pa.ArrowException, OSError, ValueError, ImportError) as error:
            raise InputError(f"cannot use {where}: {error}", "Give a path, or a URI such as s3://bucket/run.") from None
        self._root = root.rstrip("/")
        self.folder = Path(tempfile.mkdtemp(prefix="stormgpu-run-") if self.remote else where)
        # The size and time of each local file when it was last the same as the stored one.
        self._same: dict[str, tuple[int, int]] = {}

    @contextlib.contextmanager
    def _trying(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise ToolError(f"cannot {verb} {self.name}: {error}", _HINT if self.remote else "") from error

    def _names(self) -> list[str]:
        with self._trying("read"):
            found = self._fs.get_file_info(fs.FileSelector(self._root, allow_not_found=True, recursive=True))
        return [each.path.removeprefix(f"{self._root}/") for each in found if each.is_file]

    def check_free(self) -> None:
        if not self.remote:
            check_free(self.folder)
        elif self._names():
            raise InputError(f"{self.name} is not empty", "A run is never overwritten: give --out a new prefix.")

    def claim(self, run_id: str) -> None:
        """Just before the first write. No store offers a lock to pyarrow, so this only narrows a race."""
        self.check_free()
        if self.remote:
            self.write(_PULSE, run_id.encode())
            if self.read(_PULSE) != run_id.encode():
                raise InputError(f"another run has just taken {self.name}", "Give --out a new prefix.")

    def beat(self) -> None:
        self.write(_PULSE, secrets.token_hex(8).encode())

    def check_idle(self) -> None:
        """Takes a few seconds."""
        before = self.read(_PULSE)
        time.sleep(3 * BEAT_EVERY_S)
        if self.read(_PULSE) != before:
            raise InputError(f"{self.name} is still in use by another stormgpu", "Stop that one first.")

    def read(self, name: str) -> bytes | None:
        with self._trying("read"):
            try:
                with self._fs.open_input_stream(f"{self._root}/{name}") as file:
                    return bytes(file.read())
            except FileNotFoundError:
                return None

    def write(self, name: str, content: bytes) -> None:
        with self._writing(name) as file:
            file.write(content)

    @contextlib.contextmanager
    def _writing(self, name: str) -> Iterator[pa.NativeFile]:
        """An object appears whole. A file must be made to."""
        path, local = f"{self._root}/{name}", isinstance(self._fs, fs.LocalFileSystem)
        with self._trying("write to"):
            if local:
                self._fs.create_dir(path.rpartition("/")[0])
            with self._fs.open_output_stream(f"{path}.partial" if local else path, compression=None) as file:
                yield file
            if local:
                self._fs.move(f"{path}.partial", path)

    def pull(self) -> None:
        """All but the logs. The manifest comes first, so that what it vouches for is there."""
        if not self.remote:
            return
        if not (manifests := [name for name in self._names() if re.fullmatch(r"(repeat-\d+/)?manifest\.json", name)]):
            raise InputError(f"{self.name} is not a run: it has no manifest.json", "Give what --out was.")
        for name in manifests:
            self._fetch(name)
        self.pull_new("")

    def pull_new(self, prefix: str) -> None:
        """What we have no copy of."""
        for name in self._names() if self.remote else ():
            unwanted = {"logs", "..", "/"} & set(PurePosixPath(name).parts) or name.endswith(".partial")
            if name.startswith(prefix) and name not in self._same and not unwanted:
                self._fetch(name)

    def _fetch(self, name: str) -> None:
        path = self.folder / name
        with self._trying("read"), self._fs.open_input_stream(f"{self._root}/{name}", compression=None) as stored:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                try:
                    shutil.copyfileobj(stored, file, _CHUNK_BYTES)
                except BaseException:
                    # Half a file must not be taken for a new one, and stored in place of the whole.
                    path.unlink()
                    raise
        self._same[name] = _stamp(path)

    def push(self, *patterns: str) -> None:
        """What has changed, of all or of the files that match. The manifest goes last, for the same reason."""
        paths = [
            path for pattern in patterns or ("*.crc", "[!.]*") for path in self.folder.rglob(pattern) if self.remote
        ]
        for path in sorted(filter(Path.is_file, paths), key=lambda path: path.name == "manifest.json"):
            name, stamp = path.relative_to(self.folder).as_posix(), _stamp(path)
            if self._same.get(name) != stamp:
                with self._writing(name) as stored, path.open("rb") as file:
                    shutil.copyfileobj(file, stored, _CHUNK_BYTES)
                self._same[name] = stamp

    def close(self) -> None:
        """The copy stays if it holds anything that could not be stored."""
        if self.remote:
            try:
                self.push()
            except ToolError as error:
                raise ToolError(str(error).splitlines()[0], f"Nothing is lost: it is in {self.folder}.") from error
            shutil.rmtree(self.folder, ignore_errors=True)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
