"""Users' own SQL."""

import contextlib
from collections.abc import Iterator
from typing import Any

import duckdb

from stormgpu.errors import InputError

Row = tuple[Any, ...]


@contextlib.contextmanager
def blamed_on(origin: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise InputError(
            f"{origin}: {error}", "`SHOW TABLES` lists the views, `DESCRIBE jobs` a view's columns."
        ) from error


def select(
    sql: duckdb.DuckDBPyConnection, text: str, origin: str, *, alone: bool = False
) -> tuple[list[str], Iterator[Row]]:
    """The columns and rows of the last statement. With `alone`, `text` must be one SELECT."""
    if any("\ud800" <= char <= "\udfff" for char in text):
        raise InputError(f"{origin}: not UTF-8 text")
    with blamed_on(origin):
        statements = sql.extract_statements(text)
        if not statements or (alone and [statement.type for statement in statements] != [duckdb.StatementType.SELECT]):
            raise InputError(
                f"{origin}: expected one SELECT", "For example: SELECT job FROM jobs WHERE state = 'failed'"
            )
        if (relation := sql.sql(text)) is None:
            return [], iter(())
        # Through Arrow, since DuckDB's own conversion of time zones needs pytz.
        reader = relation.to_arrow_reader(10_000)

    def rows() -> Iterator[Row]:
        try:
            for batch in reader:
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
        except (OSError, OverflowError, ValueError) as error:  # What pyarrow makes of an error in mid-stream.
            raise InputError(f"{origin}: {error}") from error

    return list(reader.schema.names), rows()
