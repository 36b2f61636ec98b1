"""The SQL files of analysis/, each of which defines the object that it is named after, and what each of them reads."""

import functools
import re
from typing import NamedTuple

from stormgpu.spec import shipped
from stormgpu.spec.schedulers import scheduler_named

_COMMENT = re.compile(r"'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/", re.DOTALL)
# A relation follows FROM or JOIN, or is handed to a table macro by name. A macro is called.
_READ = re.compile(r"\b(?:FROM|JOIN)\s+(\w+)|\b(\w+)\(")
_HANDED_OVER = re.compile(r"\b(?:FROM|JOIN) \w+\(('\w+'(?:, '\w+')*)")
_STEP = re.compile(r"\b(\w+) AS (?:MATERIALIZED )?\(")
_CREATED = re.compile(r"CREATE (TABLE|VIEW|MACRO) (\w+)")


class Definition(NamedTuple):
    sql: str
    # Every name that could be that of another object.
    reads: frozenset[str]


def without_comments(sql: str) -> str:
    return _COMMENT.sub(lambda found: found[0] if found[0].startswith("'") else "", sql)


def define(sql: str) -> Definition:
    code = without_comments(sql)
    handed = {name for names in _HANDED_OVER.findall(code) for name in re.findall(r"\w+", names)}
    bare = _COMMENT.sub("''", code)
    named = {relation or macro for relation, macro in _READ.findall(bare)}
    return Definition(code, frozenset((named | handed) - set(_STEP.findall(bare))))


class Statement(NamedTuple):
    # What it creates, such as VIEW and summary.
    kind: str
    name: str
    definition: Definition


@functools.cache
def statements(sql: str) -> tuple[dict[str, Statement], Definition]:
    """Of a check: the objects of its own, and the query at its end."""
    *own, query = (part for part in re.split(r";\s*(?:\n|$)", without_comments(sql)) if part.strip())
    made = ((_CREATED.match(part.strip()), define(part)) for part in own)
    return {found[2]: Statement(found[1], found[2], part) for found, part in made if found}, define(query)


@functools.cache
def definitions(schedulers: tuple[str, ...]) -> dict[str, Definition]:
    """A relation that the contract only declares is filled from the file of its name in each scheduler's folder."""
    texts = {file.stem: file.read_text(encoding="utf-8") for layer in shipped.LAYERS for file in layer.glob("*.sql")}
    contract = {name for name, text in texts.items() if f"CREATE TABLE {name} (" in text}
    for scheduler in schedulers:
        described = scheduler_named(scheduler)
        files = {file.stem: file.read_text(encoding="utf-8") for file in described.analysis.glob("*.sql")}
        if missing := (contract - files.keys()).symmetric_difference(described.contract.has_no):
            raise LookupError(f"{scheduler} must have a file for each of {sorted(missing)}, or list it under has_no")
        for name, text in files.items():
            if name in contract:
                texts[name] += f"INSERT INTO {name} BY NAME {text}"
            elif texts.setdefault(name, text) is not text:
                raise LookupError(f"{scheduler} defines {name} again")
    return {name: define(text) for name, text in texts.items()}
