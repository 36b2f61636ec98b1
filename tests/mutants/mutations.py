"""Small wrong edits of SQL: a comparison, a join or a dropped condition."""

import re
from pathlib import Path
from typing import NamedTuple

from stormgpu.judge.definitions import without_comments

_HIDDEN = re.compile(r"'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/", re.DOTALL)
# A comparison is turned round rather than moved by one: times are real numbers, and two are seldom equal.
_SWAPS = {" < ": " >= ", " <= ": " > ", " > ": " <= ", " >= ": " < ", " <> ": " = ", " = ": " <> "}
_SWAPS |= {"LEFT JOIN": "JOIN", "ANTI JOIN": "SEMI JOIN", "SEMI JOIN": "ANTI JOIN", "FULL JOIN": "JOIN"}
_TOKEN = re.compile(r"[()\[\],;]|\w+")
_ENDS = {"AND", "OR", "THEN", "GROUP", "ORDER", "QUALIFY", "UNION", "WINDOW", "HAVING", "WHERE", "AS", "FOR", "EXCEPT"}
_ENDS |= {"JOIN", "LEFT", "ASOF", "SEMI", "ANTI", "CROSS", "ELSE", "WHEN", ",", ";"}


class Mutant(NamedTuple):
    file: Path
    sql: str
    start: int
    end: int
    text: str

    def __str__(self):
        before, after = self.sql[: self.start], self.sql[self.end :]
        was = " ".join(self.sql[self.start : self.end].split())[:90]
        change = f"[{was} -> {self.text.strip()}]" if self.text else f"[without {was}]"
        place = f"{self.file.parent.name}/{self.file.name}:{before.count(chr(10)) + 1}"
        return f"{place}: {before.rpartition(chr(10))[2][-30:].strip()} {change} {after.partition(chr(10))[0][:25]}"

    @property
    def key(self):
        """It stays the same when other parts of the file change."""
        return f"{self.sql[max(self.start - 60, 0) : self.start]}|{self.text}|{self.sql[self.start : self.end + 60]}"

    def applied(self, definition):
        """To a text, without comments, that holds this file's."""
        edited = self.sql[: self.start] + self.text + self.sql[self.end :]
        return definition.replace(without_comments(self.sql).strip(), without_comments(edited).strip())


def _conditions(code):
    """Each `AND condition`, up to whatever ends it at its own depth."""
    tokens, between = list(_TOKEN.finditer(code)), False
    for index, token in enumerate(tokens):
        if token[0] == "AND" and not between:
            depth, inner = 0, False
            for later in tokens[index + 1 :]:
                word = later[0]
                depth += (word in ("(", "[", "CASE")) - (word in (")", "]", "END"))
                if depth < 0 or (depth == 0 and word in _ENDS and not (inner and word == "AND")):
                    yield token.start(), later.start()
                    break
                inner = word == "BETWEEN" or (inner and word != "AND")
        between = token[0] == "BETWEEN" or (between and token[0] != "AND")


def mutants(file):
    sql = file.read_text(encoding="utf-8")
    code = _HIDDEN.sub(lambda found: "_" * len(found[0]), sql)
    for found in re.finditer("|".join(_SWAPS), code):
        yield Mutant(file, sql, found.start(), found.end(), _SWAPS[found[0]])
    for start, end in _conditions(code):
        yield Mutant(file, sql, start, end, "")
