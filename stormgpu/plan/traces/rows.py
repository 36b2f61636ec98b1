"""Splits a CSV, JSON Lines or SWF file into rows of text, however it was saved."""

import csv
import functools
import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from stormgpu.errors import InputError
from stormgpu.plan.traces import swf
from stormgpu.spec import limits
from stormgpu.spec.problems import Problems
from stormgpu.spec.text import TextFile, unfenced

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50


class TraceRow(NamedTuple):
    line: int
    columns: tuple[str, ...]
    cells: list[str]


@functools.lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    """`Runtime (s)`, `runtime-s` and `runtimeS` are all `runtime_s`."""
    if not re.search(r"[KMGT]iB", heading):
        heading = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading)
    return re.sub(r"\W+", "_", heading.lower()).strip("_")


class Rows:
    """The data rows of a file. A CSV's header is its first row with a column out of `landmarks`."""

    def __init__(self, text: TextFile, landmarks: Collection[str], advice: str = "") -> None:
        """`advice` is for a file in which no header is found."""
        self.path = label = text.path
        self._text = text
        self.line_count = self._text.line_count
        self._landmarks, self._advice = landmarks, advice
        if all(line.isspace() for line in self._text.lines()):
            raise InputError(f"{label}: the file is empty")
        # If set, bars are never quoted, and any too many are part of the column that has one of these names.
        self.unquoted: Collection[str] = ()
        self.header: list[str] = []
        # The columns that hold numbers, and the lines of whole rows that were taken for comments.
        self.numeric: Collection[str] = ()
        self.commented: set[int] = set()
        first = next((line.strip() for _, line in self._lines() if not _is_filler(line)), "")
        if re.match(r"\[\s*(\{|$)", first):
            raise InputError(f"{label}: this is a JSON array; write one object a line, as `jq -c '.[]'` does")
        # None for JSON Lines.
        self.delimiter: str | None = None
        self.is_swf = swf.is_swf(text.lines())
        if self.is_swf:
            self.delimiter, self.header = " ", list(swf.HEADER)
        elif not first.startswith("{"):
            self.delimiter, self._header_line = self._find_header()
            self._heading = next(line for number, line in self._lines() if number == self._header_line)
            self.header = _headings(self._heading[:100_000], self.delimiter)
            if self._heading.rstrip().rstrip(self.delimiter).count(self.delimiter) >= limits.COLUMNS:
                raise InputError(f"{label}:{self._header_line}: more than the limit of {limits.COLUMNS:,} columns")

    def read(self, problems: Problems) -> Iterator[TraceRow]:
        if self.is_swf:
            return (
                TraceRow(line, swf.HEADER, cells) for line, cells in swf.rows(self.path, self._text.lines(), problems)
            )
        return self._json_rows(problems) if self.delimiter is None else self._csv_rows(self.delimiter, problems)

    def notes(self) -> list[str]:
        notes = ["it is not UTF-8, and was read as Windows-1252"] if "1252" in self._text.encoding else []
        if self.commented:
            notes.append(f"skipped {len(self.commented):,} rows that begin with # (first: line {min(self.commented)})")
        return notes

    def _lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(map(unfenced, self._text.lines()), 1)

    def _find_header(self) -> tuple[str, int]:
        lone_heading = None
        for number, line in self._lines():
            if number > _TITLE_LINES:
                break
            splits = {delimiter: _headings(line[:100_000], delimiter) for delimiter in _DELIMITERS}
            fitting = [d for d, headings in splits.items() if any(name in self._landmarks for name in headings)]
            if fitting and not line.startswith("# "):
                delimiter = max(fitting, key=lambda d: len(splits[d]))
                if sum(map(bool, splits[delimiter])) > 1:
                    return delimiter, number
                # Either the only column, or a title such as "GPUs" above the real header.
                lone_heading = lone_heading or (delimiter, number)
        if lone_heading:
            return lone_heading
        raise InputError(
            f"{self.path}: found no header row with a column {next(iter(self._landmarks))} in the first "
            f"{_TITLE_LINES} lines; name the columns, "
            f"and separate them by commas, semicolons, tabs or bars{self._advice}"
        )

    def _csv_rows(self, delimiter: str, problems: Problems) -> Iterator[TraceRow]:
        lines = (line for number, line in self._lines() if number >= self._header_line)
        bare = self.unquoted and delimiter == "|" and '"' not in self._heading
        quoting: Any = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
        # Strict, since a quote left open would otherwise swallow every later row.
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, quoting=quoting)
        free = next((index for index, name in enumerate(self.header) if name in self.unquoted), None)
        line = self._header_line
        try:
            header = [heading.strip() for heading in next(reader)]
            columns = tuple(map(column_name, header))
            width = max(index for index, column in enumerate(columns, 1) if column)
            while True:
                line = self._header_line + reader.line_num
                if (raw := next(reader, None)) is None:
                    return
                cells = [cell.strip() for cell in raw]
                if bare and free is not None and (extra := len(cells) - len(header)) > 0:
                    cells[free : free + extra + 1] = ["|".join(cells[free : free + extra + 1])]
                # A row of dashes is a rule. The header comes again where files were joined.
                if not any(cell.strip("-=") for cell in cells) or [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
                    continue
                # A name may begin with `#`, but a number may not: that row was commented out.
                if cells[0].startswith("#") and (len(cells) < width or any(cells[width:])):
                    continue
                if cells[0].startswith("#") and (
                    cells[0].startswith("# ") or columns[0] in self.numeric or cells[1:] == header[1:]
                ):
                    self.commented.add(line)
                    continue
                if len(cells) < width or any(cells[width:]):
                    problems.add(
                        f"{self.path}:{line}",
                        f"the header has {width} columns but this row has {len(cells)}; "
                        f"complete or remove it, and quote any cell that holds {delimiter!r}",
                    )
                else:
                    yield TraceRow(line, columns[:width], cells[:width])
        except csv.Error as error:
            raise InputError(f"{self.path}:{line}: not valid CSV: {error}; check this row's quotes") from None

    def _json_rows(self, problems: Problems) -> Iterator[TraceRow]:
        # Numbers stay text and objects stay pairs, so that NaN and repeated keys meet the same checks as in a CSV.
        decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=tuple)
        for number, line in self._lines():
            if _is_filler(line):
                continue
            try:
                pairs = decoder.decode(line.strip().lstrip("\ufeff"))
                reason = "" if isinstance(pairs, tuple) else "this is no object"
            except json.JSONDecodeError as error:
                reason = f"{error.msg} at column {error.colno}"
            except RecursionError:
                reason = "nested too deeply"
            if reason:
                problems.add(f"{self.path}:{number}", f"expected one whole JSON object on each line: {reason}")
            else:
                yield TraceRow(
                    number, tuple(column_name(key) for key, _ in pairs), [_cell(value) for _, value in pairs]
                )


def _is_filler(line: str) -> bool:
    return line.isspace() or line.lstrip().startswith(("#", "//"))


def _headings(line: str, delimiter: str) -> list[str]:
    return [column_name(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "|".join(value)
    if isinstance(value, list | tuple):
        return "{...}"
    return "" if value is None else str(value).strip()
