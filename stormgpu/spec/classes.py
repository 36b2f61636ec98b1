"""Workload classes once they are resolved. A class is a tenant of the same name, with promises of its own."""

import msgspec


class ClassWindow(msgspec.Struct, frozen=True, kw_only=True):
    """What is None stays as the class has it."""

    from_s: float
    to_s: float
    floor: int | None = None
    cap: int | None = None


class WorkloadClass(msgspec.Struct, frozen=True, kw_only=True):
    floor: int = 0
    cap: int | None = None
    concurrency: int | None = None
    max_wait_s: float | None = None
    time_limit_s: int | None = None
    deadline_s: float | None = None
    windows: list[ClassWindow] = []
    # For one GPU and one second.
    price: float | None = None
    budget: float | None = None

    def bounds(self, t_s: float) -> tuple[int, int | None]:
        """The floor and the cap in force."""
        now = next((each for each in self.windows if each.from_s <= t_s < each.to_s), ClassWindow(from_s=0, to_s=0))
        return self.floor if now.floor is None else now.floor, self.cap if now.cap is None else now.cap

    @property
    def changes(self) -> set[float]:
        return {0.0, *(t_s for each in self.windows for t_s in (each.from_s, each.to_s))}
