"""Runs that are named by a path or a URI. Whatever a command writes to one is stored as the command ends."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from stormgpu.rundir.store import Store

_STORES = "stormgpu.stores"


def open_store(where: str, context: click.Context | None = None) -> "Store":
    from stormgpu.rundir.store import Store

    context, store = context or click.get_current_context(), Store(where)
    context.call_on_close(store.close)
    context.meta.setdefault(_STORES, {})[store.folder] = store
    return store


def local(context: click.Context | None, _: click.Parameter | None, where: str) -> Path:
    """The folder in which to read a run."""
    if "://" not in where:
        return Path(where)
    (store := open_store(where, context)).pull()
    return store.folder


def remote_of(path: Path) -> "Store | None":
    stores: dict[Path, Store] = click.get_current_context().meta.get(_STORES, {})
    return next((store for folder, store in stores.items() if store.remote and path.is_relative_to(folder)), None)


def shown(path: Path) -> str:
    """What the user calls a run, or a file in it."""
    if not (store := remote_of(path)):
        return str(path)
    base, mark, query = store.name.partition("?")
    return "/".join([base.rstrip("/"), *path.relative_to(store.folder).parts]) + mark + query
