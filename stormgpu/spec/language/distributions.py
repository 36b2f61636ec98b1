"""How a size or a run time varies from job to job."""

from stormgpu.spec.scalars import NUMBER, at_least
from stormgpu.spec.shapes import Cursor, Either, Fields, Key, ListOf, MapOf, Mistakes, OneKey, Record, Shape, Then
from stormgpu.spec.workload import Choice, Exponential, Fixed, LogNormal, Normal, Uniform


def _weighted(weights: dict[float | None, float], _: Cursor) -> Choice:
    if not any(weights.values()):
        raise ValueError("needs a value with a weight above 0, such as {1: 70, 8: 30}")
    # Sorted, since a mapping has no order: a formatter that rearranges keys must not change the plan.
    values = sorted((value for value in weights if weights[value]), key=lambda value: (value is None, value))
    return Choice(values, [weights[value] for value in values])


def _in_order(fields: Fields) -> Mistakes:
    for low, high in (("min", "max"), ("mean", "max"), ("median", "p95"), ("median", "max")):
        if low in fields and high in fields and fields[high] < fields[low]:
            yield high, f"must be at least `{low}`"
    if fields.get("median") == 0:
        yield "median", "must be above 0"


def distribution(value: Shape, *, parameter: Shape | None = None, smooth: bool = True) -> Shape:
    """A `value`, or a way to draw one. `parameter` is the shape of bounds and means, where it is narrower."""
    quantity = parameter or value

    def needed(doc: str) -> Key:
        return Key(quantity, doc, required=True)

    choices: dict[str, Shape] = {
        "choice": Either(
            mapping=Then(MapOf(value, at_least(NUMBER, 0, "0")), _weighted),
            sequence=Then(ListOf(value), lambda values, _: Choice(values, [1.0] * len(values))),
        ),
        "uniform": Record(Uniform, {"min": needed("The least value."), "max": needed("The greatest.")}, _in_order),
    }
    if smooth:
        cap = {"max": Key(quantity, "Greater draws are cut to this.")}
        mean = {"mean": needed("The average.")}
        skew = {"median": needed("Half of the draws are below this."), "p95": needed("95% are below this.")}
        choices["normal"] = Record(Normal, {**mean, "stddev": needed("The standard deviation."), **cap}, _in_order)
        choices["lognormal"] = Record(LogNormal, skew | cap, _in_order)
        choices["exponential"] = Record(Exponential, mean | cap, _in_order)
    return Either(scalar=Then(value, lambda fixed, _: Fixed(fixed)), mapping=OneKey("distribution", choices))
