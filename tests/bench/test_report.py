"""A report's size does not grow with its run."""

from tests.judge.history import History, check
from tests.program import stormgpu
from tests.report.test_pages import browser, visit  # noqa: F401


class Large(History):
    """A story's usual bookkeeping is quadratic."""

    def job(self, name, due=0, **plan):
        job = super().job(name, due, sent=False, **plan)
        self.rows["requests"].append(("create", job.kind, name, 1, due, due, due, 201, "ok", ""))
        return job


def test_a_report_on_100_000_jobs_is_under_10_mb_and_is_drawn(tmp_path, visit):  # noqa: F811
    h = Large(tmp_path / "run", nodes={f"n{index}": 8 for index in range(1000)}, end=10_200)
    h.batch_rows = 2048
    for index in range(100_000):
        due = index / 10
        start, node = due + index % 7, f"n{index % 1000}"
        h.ran(f"j{index}", due, start, start + 60, node, kind="Pod", gpus=1 + index % 8, tenant=f"t{index % 20}")
    assert stormgpu("report", h.save(check("queue_wait", max=1))).returncode == 0
    size = (h.path / "report.html").stat().st_size
    print(f"\nreport.html: {size / 1e6:.2f} MB")
    assert size < 10e6 and "100,000 succeeded" in visit(h.path / "report.html").inner_text("main")
