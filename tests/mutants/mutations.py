"""Small wrong edits of SQL: a comparison, a join or a dropped condition."""

import re
from typing import NamedTuple

_HIDDEN = re.compile(r"'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/", re.DOTALL)
# A comparison is turned round rather than moved by one: times are real numbers, and two are seldom equal.
_SWAPS = {
    "comparison": {" < ": " >= ", " <= ": " > ", " > ": " <= ", " >= ": " < ", " <> ": " = ", " = ": " <> "},
    "join": {"LEFT JOIN": "JOIN", "ANTI JOIN": "SEMI JOIN", "SEMI JOIN": "ANTI JOIN", "FULL JOIN": "JOIN"},
}
_TOKEN = re.compile(r"[()\[\],;]|\w+")
_ENDS = {"AND", "OR", "THEN", "GROUP", "ORDER", "QUALIFY", "UNION", "WINDOW", "HAVING", "WHERE", "AS", "FOR", "EXCEPT"}
_ENDS |= {"JOIN", "LEFT", "ASOF", "SEMI", "ANTI", "CROSS", "ELSE", "WHEN", ",", ";"}


class Mutant(NamedTuple):
    kind: str
    start: int
    end: int
    text: str

    def applied(self, sql):
        return sql[: self.start] + self.text + sql[self.end :]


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


def mutants(sql):
    code = _HIDDEN.sub(lambda found: "_" * len(found[0]), sql)
    for kind, swaps in _SWAPS.items():
        for found in re.finditer("|".join(swaps), code):
            yield Mutant(kind, found.start(), found.end(), swaps[found[0]])
    for start, end in _conditions(code):
        yield Mutant("condition", start, end, "")
