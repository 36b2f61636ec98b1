"""A connection in which the objects of analysis/ come into being as queries first need them."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb

from stormgpu.errors import InputError
from stormgpu.judge.definitions import Definition, Statement

# A query that asks what there is needs all of it.
_OF_THE_CATALOGUE = re.compile(r"\b(show|information_schema|duckdb_\w+|pragma\w*|sqlite_master|pg_\w+)\b")


class Model:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, definitions: Mapping[str, Definition], path: Path
    ) -> None:
        self._connection, self._definitions, self._path = connection, definitions, path
        self.built: list[str] = []
        self._variables: dict[str, object] = {}
        self.extract_statements, self.interrupt = connection.extract_statements, connection.interrupt

    def execute(self, query: str, parameters: object = None) -> duckdb.DuckDBPyConnection:
        self._provide_for(query)
        return self._connection.execute(query, parameters)

    def sql(self, query: str, params: Any = None) -> duckdb.DuckDBPyRelation:
        self._provide_for(query)
        return self._connection.sql(query, params=params)

    def set(self, variables: Mapping[str, object]) -> None:
        for name, value in variables.items():
            if name not in self._variables or self._variables[name] != value:
                self._connection.execute(f'SET VARIABLE "{name}" = ?', [value])
        self._variables |= variables

    @contextlib.contextmanager
    def beside(self, own: Mapping[str, Statement]) -> Iterator[Callable[[Definition], duckdb.DuckDBPyRelation]]:
        """For a check: gives what runs a query that may also read these objects, which are dropped afterwards."""
        made: dict[str, str] = {}

        def provide(names: frozenset[str]) -> None:
            self._build(names)
            for name in sorted(names & own.keys()):
                if name not in made:
                    provide(own[name].definition.reads - {name})
                    self._connection.execute(own[name].definition.sql)
                    made[name] = own[name].kind

        def run(query: Definition) -> duckdb.DuckDBPyRelation:
            provide(query.reads)
            return self._connection.sql(query.sql)

        try:
            yield run
        finally:
            for name, kind in made.items():
                self._connection.execute(f"DROP {kind} {name}")

    def _provide_for(self, query: str) -> None:
        """People write SQL in more ways than the shipped files do, so here any word may be a name."""
        text = query.lower()
        public = (name for name in self._definitions if not name.startswith("_"))
        self._build(public if _OF_THE_CATALOGUE.search(text) else re.findall(r"\w+", text))

    def _build(self, names: Iterable[str]) -> None:
        for name in sorted(self._definitions.keys() & names):
            if name not in self.built:
                definition = self._definitions[name]
                self._build(definition.reads - {name})
                try:
                    self._connection.execute(definition.sql)
                except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
                    raise InputError(f"{self._path} is damaged: {str(error).splitlines()[0]}") from error
                except duckdb.Error as error:
                    raise RuntimeError(f"cannot build {name}: {error}") from error
                self.built.append(name)
