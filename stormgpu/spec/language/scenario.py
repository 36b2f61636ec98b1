"""`scenario`, and a team's file of levels."""

from collections.abc import Collection
from typing import get_args

from stormgpu.spec import names
from stormgpu.spec import scalars as s
from stormgpu.spec.scenario import FEATURES, Level, Rating, Scenario
from stormgpu.spec.shapes import Either, Key, MapOf, Record, Shape, Then

_LEVEL = s.word("level", *get_args(Level))

SCENARIO = Record(
    Scenario,
    {
        "name": Key(s.TEXT, "Its title. Its id is the file's name.", required=True),
        "category": Key(s.name(names.CATEGORY), "The group that it is shown in.", required=True),
        "level": Key(_LEVEL, "How much it matters: MUST, SHOULD or MAY. Without one it is scored apart."),
        "requirement": Key(s.TEXT, "What must be shown.", required=True),
        "trigger": Key(s.TEXT, "What creates the conflict.", required=True),
        "expected": Key(s.TEXT, "What a good scheduler does.", required=True),
        "validation": Key(s.TEXT, "How that is established.", required=True),
        "inspect": Key(s.TEXT, "What to look at by hand.", required=True),
        "needs": Key(s.one_or_more(s.word("feature", *FEATURES)), "It is unsupported where one of these is lacking."),
        "elastic": Key(s.BOOLEAN, "With --context, it grows or shrinks to all the selected nodes."),
    },
)


def levels_shape(scenarios: Collection[str]) -> Shape:
    keys = {"level": Key(_LEVEL, "The team's level."), "id": Key(s.TEXT, "The team's id of the requirement.")}
    rating = Either(scalar=Then(_LEVEL, lambda level, _: Rating(level=level)), mapping=Record(Rating, keys))
    return MapOf(s.word("scenario", *scenarios), rating)
