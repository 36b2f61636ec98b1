"""The scenarios of a folder."""

from collections.abc import Collection, Mapping
from pathlib import Path

from stormgpu.errors import InputError
from stormgpu.judge.matrix import Row, place
from stormgpu.spec.load import load_profile
from stormgpu.spec.problems import unknown
from stormgpu.spec.profile import Profile
from stormgpu.spec.scenario import Rating


def files_in(folder: Path) -> dict[str, Path]:
    """By id."""
    if not (files := {path.stem: path for path in sorted(folder.glob("*.yaml"))}):
        raise InputError(f"{folder} holds no scenario", "A scenario is a profile with a `scenario`, in a .yaml file.")
    return files


def read_all(files: Mapping[str, Path], ratings: Mapping[str, Rating]) -> tuple[list[Row], dict[str, Profile]]:
    rows, profiles = [], {name: load_profile(str(path)) for name, path in files.items()}
    for name, profile in profiles.items():
        if not (own := profile.scenario):
            raise InputError(f"{files[name]} has no `scenario`", "Add one, or move the file out of that folder.")
        rating = ratings.get(name, Rating())
        rows.append(
            Row(
                id=name,
                name=own.name,
                category=own.category,
                level=rating.level or own.level,
                requirement=" ".join(own.requirement.split()),
                requirement_id=rating.id,
            )
        )
    return sorted(rows, key=place), profiles


def select(rows: list[Row], ids: Collection[str], categories: Collection[str], levels: Collection[str]) -> list[Row]:
    """Those that every filter lets through. An empty one lets all through."""
    chosen = rows
    for what, field, wanted in (("scenario", "id", ids), ("category", "category", categories), ("", "level", levels)):
        known = dict.fromkeys(getattr(row, field) for row in rows)
        if what and (stranger := next((each for each in wanted if each not in known), None)) is not None:
            raise InputError(unknown(what, stranger, known))
        chosen = [row for row in chosen if not wanted or getattr(row, field) in wanted]
    if not chosen:
        raise InputError("no scenario matches all of --only, --category and --level")
    return chosen
