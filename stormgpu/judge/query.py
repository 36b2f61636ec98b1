"""Users' own SQL."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import duckdb

from stormgpu.errors import InputError
from stormgpu.judge.model import Model
from stormgpu.spec.problems import nearest
from stormgpu.spec.views import views

Row = tuple[Any, ...]


@contextlib.contextmanager
def blamed_on(origin: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        # DuckDB's own guesses include private tables, and those of its catalogue.
        message = re.sub(r"\n(Did you mean|Candidate bindings).*", "", str(error))
        raise InputError(f"{origin}: {message}", _hint(message)) from error


def _hint(message: str) -> str:
    if (table := re.search(r"Table with name (\S+) does not exist", message)) and (view := nearest(table[1], views())):
        return f"Did you mean the view {view}?"
    if re.search(r"Function with name (utc|start_s|end_s|cluster_at|jobs_at) does not exist", message):
        return "That macro is for one run at a time. The view `runs` has the times of each."
    column = re.search(r'(?:Referenced column|have a column named|Column) "([^"]+)"', message)
    if column and (close := nearest(column[1], sorted({name for view in views().values() for name in view.columns}))):
        holders = ", ".join(name for name, view in sorted(views().items()) if close in view.columns)
        return f"The nearest column is {close}, in {holders}."
    return "`SHOW TABLES` lists the views, `DESCRIBE jobs` a view's columns."


def select(
    sql: Model | duckdb.DuckDBPyConnection, text: str, origin: str, *, alone: bool = False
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
