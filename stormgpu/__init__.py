"""Chaos and load generator for Kubernetes GPU schedulers."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stormgpu.notebook import open_run

__all__ = ["open_run"]


def __getattr__(name: str) -> Any:
    """Loaded when asked for, so that the command starts quickly."""
    if name != "open_run":
        raise AttributeError(name)
    from stormgpu.notebook import open_run

    return open_run
