"""The layout of a run directory."""

import contextlib
import fcntl
import functools
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from stormgpu.errors import InputError, ToolError
from stormgpu.redaction.redactor import Redactor
from stormgpu.rundir import tables
from stormgpu.rundir.formats import with_accounts, with_sections
from stormgpu.rundir.journal import RunJournal
from stormgpu.rundir.manifest import FORMAT, Manifest
from stormgpu.rundir.records import read_record
from stormgpu.rundir.segments import TableWriter
from stormgpu.spec.profile import Profile

_RESERVE_BYTES = 256 << 10


class _Format(msgspec.Struct):
    format: int


def check_free(path: Path) -> None:
    with contextlib.suppress(OSError):
        if any(path.iterdir()):
            raise InputError(f"{path} is not empty", "A run is never overwritten: give --out a new or empty folder.")


def claim(path: Path) -> None:
    """Makes the folder that a run, or a set of repeats, is written to. Nothing is ever overwritten."""
    check_free(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {path} for the run: {error.strerror}", "Choose another --out.") from error


def replace_file(path: Path, content: bytes) -> None:
    """Leaves either the old content or the new, whenever the process dies."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        # Whoever wrote the folder may have left a link under that name.
        partial.unlink(missing_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise ToolError(f"cannot write {path}: {error.strerror}") from error


@contextlib.contextmanager
def locked(path: Path, name: str) -> Iterator[None]:
    """The lock on a folder ends with the process, however that ends."""
    folder = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{name} is still in use by another stormgpu", "Stop that one first.") from None
        except OSError:  # Not every network file system has locks.
            pass
        yield
    finally:
        os.close(folder)


class RunDir:
    def __init__(self, path: Path, profile: Profile | None = None) -> None:
        """A writer gives the profile, whose secrets are to be kept out."""
        self.path = path
        self.redact = Redactor(profile)
        # What its user calls it.
        self.name = str(path)
        self.logs = path / "logs"
        self.capture = path / "capture"
        self.plan = path / "plan"
        self.journal = RunJournal(path / "undo.jsonl")
        self._manifest = path / "manifest.json"

    @classmethod
    def create(cls, path: Path, manifest: Manifest) -> "RunDir":
        claim(path)
        run = cls(path, manifest.profile)
        try:
            run.logs.mkdir()  # Of two runs that found the folder empty, one fails here.
        except OSError as error:
            raise InputError(f"cannot use {path} for the run: {error.strerror}", "Choose another --out.") from error
        run.write_manifest(manifest)
        return run

    def write_manifest(self, manifest: Manifest) -> None:
        replace_file(self._manifest, msgspec.json.format(msgspec.json.encode(self.redact(manifest))) + b"\n")

    def read_manifest(self) -> Manifest:
        try:
            text = read_record(self._manifest)
            found = msgspec.json.decode(text, type=_Format).format
            if found > FORMAT:
                raise InputError(
                    f"{self.path} has format {found}, and this stormgpu reads up to {FORMAT}", "Upgrade stormgpu."
                )
            manifest = msgspec.json.decode(text, type=Manifest)
            if manifest.cluster and not manifest.accounts:
                manifest = with_accounts(manifest, text)
            return with_sections(manifest, text) if found < 3 else manifest
        except OSError as error:
            raise InputError(
                f"{self.path} is not a run directory: cannot read manifest.json ({error.strerror})",
                "Give the folder that `stormgpu run` printed, or of a sweep, that of one cell.",
            ) from error
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{self._manifest} is damaged, or not stormgpu's: {error}") from error

    def plan_writer(self, table: str) -> TableWriter:
        return TableWriter(self.plan / table, tables.PLAN[table])

    def capture_writers(self, source: str) -> dict[str, TableWriter]:
        return {
            name: TableWriter(
                self.capture / source / name,
                schema,
                "kind" if name == "events" else None,
                functools.partial(self.redact, table=name),
            )
            for name, schema in tables.CAPTURE.items()
        }

    def in_use(self) -> contextlib.AbstractContextManager[None]:
        """Held by whoever writes to the run or acts for it."""
        return locked(self.path, str(self.path))

    @contextlib.contextmanager
    def reserve_space(self) -> Iterator[None]:
        """Holds back room for the manifest and the verdict, in case the capture fills the disk."""
        reserve = self.path / ".reserve"
        replace_file(reserve, os.urandom(_RESERVE_BYTES))
        try:
            yield
        finally:
            reserve.unlink(missing_ok=True)


def repeat_folder(path: Path, number: int) -> Path:
    return path / f"repeat-{number}"


def repeats_in(path: Path) -> list[Path]:
    """The runs in a folder of repeats; none for any other path."""
    folders = (repeat_folder(path, number) for number in itertools.count(1))
    return list(itertools.takewhile(lambda folder: os.path.isfile(folder / "manifest.json"), folders))  # noqa: PTH113


def single(path: Path) -> Path:
    if repeats := repeats_in(path):
        raise InputError(f"{path} holds {len(repeats)} repeats", f"Name one of them, such as {repeats[0]}.")
    return path
