"""The files of a run directory that are read whole."""

from pathlib import Path

from stormgpu.errors import InputError
from stormgpu.spec.limits import RECORD_BYTES


def read_record(path: Path) -> bytes:
    if path.stat().st_size > RECORD_BYTES or not path.is_file():
        raise InputError(f"{path} is no plain file of at most {RECORD_BYTES >> 20} MiB")
    return path.read_bytes()
