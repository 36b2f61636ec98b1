"""The loads that wait for each other: whether they can run, and how long that takes."""

import graphlib

from stormgpu.plan.survey import Survey
from stormgpu.spec.problems import Problems
from stormgpu.spec.profile import Profile


def _needs(profile: Profile) -> dict[str, list[str]]:
    return {load.name: [*load.after, *load.after_each] for load in profile.load}


def last_due_s(profile: Profile, survey: Survey) -> float:
    """When the last job is due at the latest, if none has to wait for GPUs."""
    needs, due = _needs(profile), dict[str, float]()
    for name in graphlib.TopologicalSorter(needs).static_order():
        due[name] = max(
            [survey.loads[name].last_s, *(due[each] + survey.loads[each].longest_s for each in needs[name])]
        )
    return max(due.values(), default=0.0)


def check_stages(profile: Profile, survey: Survey, problems: Problems) -> None:
    places = {load.name: profile.origin("load", index) for index, load in enumerate(profile.load)}
    try:
        graphlib.TopologicalSorter(_needs(profile)).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        problems.add(places[circle[0]], f"these loads wait for each other: {', '.join(circle)}; break the circle")
    named = {load.name for load in profile.load if load.recorded}
    for load in profile.load:
        for other in load.after_each:
            own, theirs = survey.loads[load.name].jobs, survey.loads[other].jobs
            if named & {load.name, other}:
                problems.add(f"{places[load.name]}.after_each", "the jobs of a recording have no index; use `after`")
            elif own > theirs:
                message = f"it has {own:,} jobs and {other} only {theirs:,}; use `after` to wait for all of them"
                problems.add(f"{places[load.name]}.after_each", message)
        for other in (*load.after, *load.after_each):
            if survey.loads[other].endless:
                problems.add(places[load.name], f"it waits for {other}, which has jobs that run for ever")
