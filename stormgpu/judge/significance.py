"""Whether a figure changed between two sets of repeats, stayed the same, or is too noisy to tell."""

import math
import statistics
from collections.abc import Callable, Hashable, Mapping
from typing import Literal, NamedTuple, TypeVar

import mpmath

from stormgpu.judge.measures import Measure

ALPHA = 0.05
# A figure has not changed if a change of this share can be ruled out.
TOLERANCE = 0.25
# A change below this part of the tolerance is not worth failing a build for, however sure it is.
_LEAST_CHANGE = 0.4
# A share is usually near its whole, where a few points are a lot.
_OF_A_SHARE = 0.25
LEAST_REPEATS, MOST_REPEATS = 3, 50
# A few repeats can agree better than the next will.
_LEAST_NOISE = 0.01
# In standard errors, what makes it four times in five that more repeats come out as planned.
_POWER = 0.84

Finding = Literal["regression", "cannot tell", "improvement", "no worse", "no change"]
Key = TypeVar("Key", bound=Hashable)


def beyond(t: float, freedom: float) -> float:
    """The chance that Student's t is at least this."""
    tail = float(mpmath.betainc(freedom / 2, 0.5, 0, freedom / (freedom + t * t), regularized=True)) / 2
    return tail if t > 0 else 1 - tail


def holm(chances: Mapping[Key, float]) -> dict[Key, float]:
    """Of many figures, one will differ by chance."""
    adjusted, worst = {}, 0.0
    for rank, (name, p) in enumerate(sorted(chances.items(), key=lambda each: each[1])):
        adjusted[name] = worst = max(worst, min(1, p * (len(chances) - rank)))
    return adjusted


def scaled(measure: Measure, value: float) -> float:
    """Higher is worse. Noise grows with a figure, so this is a logarithm, which flattens out near zero."""
    return math.log(value + 4 * measure.floor) * (-1 if measure.higher_is_better else 1)


def _tolerated(measure: Measure, old: float, tolerance: float) -> float:
    return tolerance * old * (_OF_A_SHARE if measure.unit == "share" and measure.higher_is_better else 1)


def matters(measure: Measure, old: float, new: float, tolerance: float = TOLERANCE) -> bool:
    return abs(new - old) > max(measure.floor, _LEAST_CHANGE * _tolerated(measure, old, tolerance))


class Repeats(NamedTuple):
    """How many it takes on each side. Over MOST_REPEATS is too many to say."""

    to_clear: int
    to_prove_worse: int


class Contrast(NamedTuple):
    """Welch's t-test on one figure, whose samples each have at least two values."""

    measure: Measure
    before: list[float]
    after: list[float]
    tolerance: float

    def _worsening(self) -> float:
        old, new = ([scaled(self.measure, value) for value in side] for side in (self.before, self.after))
        return statistics.fmean(new) - statistics.fmean(old)

    def _chance(self, distance: float, repeats: int | None = None) -> float:
        """Of so great a distance by noise alone, one-sided. With `repeats`, what that many are likely to give."""
        sides = [
            ([scaled(self.measure, value) for value in side], repeats or len(side))
            for side in (self.before, self.after)
        ]
        errors = [(max(statistics.variance(values), _LEAST_NOISE**2) / n, n) for values, n in sides]
        total = sum(error for error, _ in errors)
        freedom = total**2 / sum(error**2 / (n - 1) for error, n in errors)
        return beyond(distance / math.sqrt(total) - (_POWER if repeats else 0), freedom)

    def _margin(self) -> float:
        old = statistics.fmean(self.before)
        least = self.measure.floor * (4 if self.measure.unit == "duration" else 1.5)
        allowed = max(least, _tolerated(self.measure, old, self.tolerance))
        worse = max(0, old - allowed) if self.measure.higher_is_better else old + allowed
        return scaled(self.measure, worse) - scaled(self.measure, old)

    def p(self, repeats: int | None = None) -> float:
        return min(1, 2 * self._chance(abs(self._worsening()), repeats))

    def _is_large(self) -> bool:
        return matters(self.measure, statistics.fmean(self.before), statistics.fmean(self.after), self.tolerance)

    def finding(self, adjusted_p: float) -> Finding:
        worsening, margin = self._worsening(), self._margin()
        if self._is_large() and adjusted_p < ALPHA:
            return "regression" if worsening > 0 else "improvement"
        if len({*self.before, *self.after}) == 1:
            return "no change"
        if self._chance(margin - worsening) >= ALPHA:
            return "cannot tell"
        return "no change" if self._chance(margin + worsening) < ALPHA else "no worse"

    def repeats_to_tell(self, figures: int) -> Repeats:
        """If means and noise stay as they are."""

        def fewest(enough: Callable[[int], bool]) -> int:
            more = range(1 + min(len(self.before), len(self.after)), MOST_REPEATS + 1)
            return next(filter(enough, more), MOST_REPEATS + 1)

        room, suspect = self._margin() - self._worsening(), self._is_large() and self._worsening() > 0
        return Repeats(
            fewest(lambda repeats: self._chance(room, repeats) < ALPHA),
            fewest(lambda repeats: suspect and self.p(repeats) * figures < ALPHA),
        )
