"""`metrics`."""

from stormgpu.spec import scalars as s
from stormgpu.spec.language.urls import url_shape
from stormgpu.spec.shapes import Either, Key, Record, Then
from stormgpu.spec.site import Metrics

URL = url_shape("http://127.0.0.1:8080/metrics", "use STORMGPU_METRICS_TOKEN")

METRICS = Either(
    mapping=Record(
        Metrics,
        {
            "every": Key(s.at_least(s.DURATION, 0.1, "100ms"), "The time between scrapes.", "every_s"),
            "urls": Key(s.one_or_more(URL), "With --context: where they are."),
            "insecure": Key(s.BOOLEAN, "Takes any certificate from those URLs."),
        },
    ),
    scalar=Then(s.BOOLEAN, lambda on, _: Metrics() if on else None),
)
