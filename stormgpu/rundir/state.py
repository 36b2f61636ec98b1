"""The user's own record of a run on a cluster. Anyone may have written a run directory, but not this."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import platformdirs

from stormgpu.errors import ToolError
from stormgpu.rundir.directory import locked, replace_file
from stormgpu.rundir.journal import Journal

_KEPT_S = 30 * 86_400


class Access(msgspec.Struct, frozen=True):
    context: str
    kubeconfig: list[str]
    # That of the cluster's namespace kube-system.
    uid: str


def state_dir() -> Path:
    return Path(os.environ.get("STORMGPU_STATE") or platformdirs.user_state_dir("stormgpu")).absolute()


class PrivateState:
    def __init__(self, run_id: str) -> None:
        self._folder = state_dir() / "runs" / run_id
        # Only the faults that are healed by commands.
        self.journal = Journal(self._folder / "undo.jsonl")

    def create(self, access: Access) -> None:
        try:
            for note in self._folder.parent.glob("*/clean"):
                if time.time() - note.stat().st_mtime > _KEPT_S:
                    shutil.rmtree(note.parent, ignore_errors=True)
            self._folder.mkdir(mode=0o700, parents=True)
        except OSError as error:
            raise ToolError(
                f"cannot write {self._folder}: {error.strerror}", "Set STORMGPU_STATE to a private folder."
            ) from error
        replace_file(self._folder / "access.json", msgspec.json.encode(access))

    def access(self) -> Access | None:
        """None if the run was not started from this account."""
        try:
            return msgspec.json.decode((self._folder / "access.json").read_bytes(), type=Access)
        except (OSError, msgspec.DecodeError):
            return None

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        with locked(self._folder, f"run {self._folder.name}") if self.access() else contextlib.nullcontext():
            yield

    def note_clean(self) -> None:
        """Then a later run may remove it."""
        with contextlib.suppress(OSError):
            (self._folder / "clean").touch()
