"""Whether a user's query that returned no rows had anything to look at."""

import json
import re
from collections.abc import Iterator
from typing import Any

from stormgpu.judge.database import Database
from stormgpu.spec.views import views

# What happens only now and then. That one of these is empty was observed.
_OCCURRENCES = frozenset(
    {"edits", "evictions", "exits", "faults", "gaps", "node_outages", "outages", "preemptions", "wait_reasons"}
)
_MAY_BE_EMPTY = re.compile(r"^\s*--\s*may be empty:(.*)", re.MULTILINE | re.IGNORECASE)


def empty_view(db: Database, query: str) -> str | None:
    """One that it reads, and whose being empty may be all that it shows."""
    [(text,)] = db.sql.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()
    parts = list(_parts(json.loads(text)))
    steps = [entry for part in parts for entry in part.get("cte_map", {}).get("map", ())]
    shadowed = {step["key"].lower() for step in steps if step["key"].lower() not in _tables(step)}
    read = (_tables(parts[0]) - shadowed) & views().keys()
    empty = {name for name in read if not db.sql.execute(f"FROM {name} LIMIT 1").fetchall()}
    # A filter on nothing could be asking of all of them, as much as of none.
    filtered = any(part.get(key) for part in parts for key in ("where_clause", "having", "qualify"))
    excused = _OCCURRENCES if read - empty or not filtered else frozenset()
    named = re.findall(r"\w+", " ".join(_MAY_BE_EMPTY.findall(query)).lower())
    return min(empty - excused - set(named), default=None)


def _tables(tree: Any) -> set[str]:
    """With each text that is handed to a table function, such as query_table."""
    parts = list(_parts(tree))
    calls = (each for part in parts if part.get("type") == "TABLE_FUNCTION" for each in _parts(part))
    handed = (value for each in calls for value in each.values())
    named = (part["table_name"] for part in parts if part.get("type") == "BASE_TABLE")
    return {each.lower() for each in (*named, *handed) if isinstance(each, str)}


def _parts(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for each in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _parts(each)
