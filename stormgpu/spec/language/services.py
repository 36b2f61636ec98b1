"""The entries of `services`."""

from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.language.loads import OWNER, owner_rules
from stormgpu.spec.language.raw import Config
from stormgpu.spec.serving import Autoscale, Crash, Service, Step
from stormgpu.spec.shapes import Cursor, Either, Fields, Key, MapOf, Mistakes, Record, Then


def _within_limit(amount: float, _: Cursor) -> float:
    if amount > limits.DEMAND:
        raise ValueError(f"must be at most {limits.DEMAND:,}")
    # The metrics API counts in thousandths.
    return round(amount, 3)


def _curve(points: dict[float, float], _: Cursor) -> list[Step]:
    if 0 not in points:
        raise ValueError("needs the demand at 0s, such as {0s: 100, 30s: 800}")
    return [Step(*point) for point in sorted(points.items())]


def _autoscale_rules(fields: Fields) -> Mistakes:
    if fields["max"] < fields.get("min", 1):
        yield "max", "must be at least `min`"


def _service_rules(fields: Fields) -> Mistakes:
    yield from owner_rules(fields)
    for key, other in (("autoscale", "demand"), ("demand", "autoscale")):
        if key in fields and other not in fields:
            yield key, f"needs `{other}`"
    if "for" in fields and "demand" in fields and fields["for"] <= fields["demand"][-1].at_s:
        yield "for", "must last beyond the last step of `demand`"


_REPLICAS = s.whole(1, limits.PODS_PER_JOB)
_AMOUNT = Then(s.at_least(s.NUMBER, 0, "0"), _within_limit)
_AUTOSCALE = Record(
    Autoscale,
    {
        "min": Key(_REPLICAS, "The fewest replicas."),
        "max": Key(_REPLICAS, "The most replicas.", required=True),
        "target": Key(s.at_least(_AMOUNT, 0.001, "0.001"), "The demand that one replica is to carry.", required=True),
        "behavior": Key(Config(()), "The HorizontalPodAutoscaler's `behavior`, as it is."),
    },
    _autoscale_rules,
)
_CRASH = Record(
    Crash,
    {
        "after": Key(s.DURATION, "How long a container runs before it crashes.", "after_s", required=True),
        "times": Key(s.whole(1, 1000), "Each replica recovers after this many crashes; by default never."),
    },
)
_DEMAND = Either(
    scalar=Then(_AMOUNT, lambda amount, _: [Step(0, amount)]), mapping=Then(MapOf(s.DURATION, _AMOUNT), _curve)
)

SERVICE = Record(
    Service,
    {
        "name": Key(s.name(names.SERVICE), "The name of its Deployment.", required=True),
        **OWNER,
        "gpus": Key(s.whole(0, limits.GPUS_PER_POD), "GPUs for each replica."),
        "cpu": Key(s.CPU, "Cores for each replica.", "cpu_milli"),
        "memory": Key(s.MEMORY, "Memory for each replica.", "memory_bytes"),
        "replicas": Key(_REPLICAS, "How many it begins with."),
        "start": Key(s.DURATION, "When it is created.", "start_s"),
        "for": Key(s.INTERVAL, "The run lasts at least this long after its start.", "for_s"),
        "autoscale": Key(_AUTOSCALE, "A HorizontalPodAutoscaler that follows `demand`."),
        "demand": Key(_DEMAND, "The load on all replicas together: a number, or one by each time from its start."),
        "startup": Key(s.DURATION, "How long a container takes to be Ready.", "startup_s"),
        "crash": Key(_CRASH, "Its containers crash, and restart after the kubelet's backoff."),
        "serves": Key(s.at_least(s.RATE, 0.001, "0.001/s"), "How many requests of probes one replica answers."),
    },
    _service_rules,
)
