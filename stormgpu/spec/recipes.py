"""The shipped queries. Each SQL file says which question it answers in a YAML comment at its top."""

import functools

import msgspec

from stormgpu.spec import shipped


class Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    sql: str
    question: str
    # DuckDB variables that it reads, with their defaults.
    parameters: dict[str, int | float] = {}


@functools.cache
def recipes() -> dict[str, Recipe]:
    return {name: msgspec.convert(fields, Recipe) for name, fields in shipped.described(shipped.QUERIES)}
