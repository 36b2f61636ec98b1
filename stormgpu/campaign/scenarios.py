"""The scenarios of a folder."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from stormgpu.errors import InputError
from stormgpu.judge.matrix import Row, place
from stormgpu.spec.load import load_profile
from stormgpu.spec.problems import unknown
from stormgpu.spec.profile import Profile
from stormgpu.spec.scenario import Rating


def files_in(folder: Path) -> dict[str, Path]:
    """By id."""
    if not (files := {path.stem: path for path in sorted([*folder.glob("*.yml"), *folder.glob("*.yaml")])}):
        raise InputError(f"{folder} holds no scenario", "A scenario is a profile with a `scenario`, in a .yaml file.")
    return files


def read_all(files: Mapping[str, Path]) -> dict[str, Profile]:
    profiles = {name: load_profile(str(path)) for name, path in files.items()}
    if plain := next((name for name, profile in profiles.items() if not profile.scenario), None):
        raise InputError(f"{files[plain]} has no `scenario`", "Add one, or move the file out of that folder.")
    if idle := next((name for name, each in profiles.items() if all(check.premise for check in each.checks)), None):
        raise InputError(f"{files[idle]} has no `checks`", "A scenario needs a rule by which it can fail.")
    return profiles


def rated(profiles: Mapping[str, Profile], ratings: Mapping[str, Rating]) -> list[Row]:
    rows = [
        Row(
            id=name,
            name=own.name,
            category=own.category,
            level=ratings.get(name, Rating()).level or own.level or "unrated",
            requirement=" ".join(own.requirement.split()),
            requirement_id=ratings.get(name, Rating()).id,
        )
        for name, profile in profiles.items()
        if (own := profile.scenario)
    ]
    return sorted(rows, key=place)


class Selection(NamedTuple):
    """An empty filter lets all through."""

    ids: Collection[str] = ()
    skipped: Collection[str] = ()
    categories: Collection[str] = ()
    levels: Collection[str] = ()

    def check(self, rows: list[Row]) -> None:
        ids, categories = [row.id for row in rows], dict.fromkeys(row.category for row in rows)
        for what, wanted, known in (
            ("scenario", [*self.ids, *self.skipped], ids),
            ("category", self.categories, categories),
        ):
            for stranger in (each for each in wanted if each not in known):
                raise InputError(unknown(what, stranger, known))

    def of(self, rows: list[Row]) -> list[Row]:
        chosen = [row for row in rows if row.id not in self.skipped]
        for field, wanted in (("id", self.ids), ("category", self.categories), ("level", self.levels)):
            chosen = [row for row in chosen if not wanted or getattr(row, field) in wanted]
        if not chosen:
            raise InputError("no scenario matches all of --only, --skip, --category and --level")
        return chosen
