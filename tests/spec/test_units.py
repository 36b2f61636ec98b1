import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.spec import units


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (units.duration, "10s", 10),
        (units.duration, "10 s", 10),
        (units.duration, "500ms", 0.5),
        (units.duration, "1h 30m", 5400),
        (units.duration, "1m05s", 65),
        (units.duration, "2 Minutes", 120),
        (units.duration, "0", 0),
        (units.lifetime, "Forever", None),
        (units.rate, "25/s", 25),
        (units.rate, "90 / min", 1.5),
        (units.share, "0.9", 0.9),
        (units.share, "90 %", 0.9),
        (units.cpu_milli, "0.1", 100),
        (units.cpu_milli, "500m", 500),
        (units.memory_bytes, "16Gi", 16 << 30),
        (units.memory_bytes, "16 GiB", 16 << 30),
        (units.memory_bytes, "1.5GB", 1_500_000_000),
        (units.memory_bytes, "0", 0),
        (units.number, "1_000", 1000),
        (units.number, "1e3", 1000),
        (units.boolean, "Off", False),
    ],
)
def test_reads(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (units.duration, "10", "needs a unit"),
        (units.duration, "1:30", "expected a duration"),
        (units.duration, "1,5s", "no commas"),
        (units.duration, "-1s", "not negative"),
        (units.duration, "1s5m", "expected a duration"),
        (units.duration, "", "expected a duration"),
        (units.duration, "9999d", "limit"),
        (units.lifetime, "never", "or forever"),
        (units.rate, "25", "25/s"),
        (units.share, "90", "90%"),
        (units.share, "101%", "from 0 to 1"),
        (units.cpu_milli, "4Gi", "cores"),
        (units.memory_bytes, "16", "16Gi"),
        (units.memory_bytes, "512m", "512Mi"),
        (units.number, "010", "octal"),
        (units.number, ".nan", "expected a number"),
        (units.number, "inf", "expected a number"),
        (units.number, "1e999", "expected a number"),
        (lambda text: units.whole(text, 0, 5000), "2.000", "could be 2 or 2000"),
        (lambda text: units.whole(text, 0, 5000), "1.5", "whole number"),
    ],
)
def test_refuses(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789.,_-+eE /%smhGi", max_size=10))
def test_any_text_gives_a_finite_number_or_a_message(text):
    for parse in (units.number, units.duration, units.rate, units.share, units.cpu_milli, units.memory_bytes):
        try:
            assert math.isfinite(parse(text))
        except ValueError as error:
            assert "could not convert" not in str(error)
