"""The pages, in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from stormgpu.judge.database import open_database
from stormgpu.report.series import Series
from stormgpu.report.sweep import write
from stormgpu.spec.names import NODE
from tests.campaign.test_sweep import swept
from tests.judge.history import History, Node, check
from tests.program import stormgpu
from tests.report.test_compare import repeats
from tests.rundir.test_formats import ROOT

MARKUP = '</script><img src=x onerror="window.pwned=1"><a href="https://example.invalid">x</a>'


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Whatever the test does, the page must ask for nothing and complain of nothing."""
    context, problems = browser.new_context(), []

    def open_page(file):
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:", "blob:")) or problems.append(request.url),
        )
        page.goto(file.as_uri())
        page.wait_for_selector(".chart .series", state="attached")
        return page

    yield open_page
    context.close()
    assert not problems


def reported(path):
    done = stormgpu("report", path)
    assert done.returncode == 0, done.stderr
    return path / "report.html"


def test_a_failure_comes_first_the_charts_are_drawn_and_markup_is_text(visit, tmp_path):
    h = History(tmp_path / "run")
    Node(h, "<b>n</b>", 8)
    h.quota(16, tenant="<i>t</i>")
    h.ran("fine", 1, until=20, tenant="<i>t</i>").pods[0].evict(15)
    h.waiting(MARKUP, 2)
    Node(h, NODE.check("节点"), 8)
    h.job("turned-down", sent=False).request(1, "refused", 403, MARKUP)
    h.fault("node-loss", "n0", 10, 30)
    h.rows["gaps"].append(("Event", 50, 60, MARKUP, False, None))
    h.manifest["command"] = [MARKUP]
    h.ran("over", 1, gpus=9, node="n1")
    page = visit(reported(h.save(check("queue_wait", max=5))))
    assert "gpu_overcommit" in page.inner_text(".card") and "fail" in page.inner_text(".lead").lower()
    assert page.inner_text("main").count(MARKUP) >= 4
    assert page.evaluate("[window.pwned, document.querySelectorAll('main img, main a[href], .chart a').length]") == [
        None,
        0,
    ]
    drawn = page.text_content("#timeline")
    assert all(
        words in drawn for words in ("quota of <i>t</i>", "<b>n</b>", "节点", "capacity", "node-loss-1", "capture gap")
    )
    assert page.locator("#timeline image").count() == page.locator("#recoveries .chart").count() == 1

    assert "unknown" in page.text_content("#causes") and "Where each tenant" in page.text_content("#causes")

    ink = "getComputedStyle(document.querySelector('#timeline text')).fill"
    light = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"light => {ink} !== light", arg=light)


def test_a_recording_has_a_clock_and_can_be_hovered_and_zoomed(visit, tmp_path):
    page = visit(reported(shutil.copytree(ROOT / "tests/data/format-2", tmp_path / "night")))
    assert "UTC" in page.text_content("#timeline") and "nvml" in page.text_content("#timeline")
    area = page.locator("#timeline .pointer").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 50)
    page.wait_for_selector("#timeline .tip:visible")
    span = "document.querySelector('#timeline svg').textContent"
    whole = page.evaluate(span)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 50, steps=4)
    page.mouse.up()
    page.wait_for_function(f"whole => {span} !== whole", arg=whole)
    page.mouse.dblclick(box["x"] + 400, box["y"] + 50)
    page.wait_for_function(f"whole => {span} === whole", arg=whole)

    series = page.locator("#timeline .series").count()
    page.locator("#timeline .legend button").first.click()
    assert page.locator("#timeline .series").count() < series


def test_a_comparison_draws_each_run(visit, tmp_path):
    sides = repeats(tmp_path / "a", 1, 2), repeats(tmp_path / "b", 5, 6)
    assert stormgpu("compare", *sides, "--html", tmp_path / "page.html").returncode == 0
    page = visit(tmp_path / "page.html")
    assert page.locator("#runs circle").count() == 4 and "wait p95" in page.inner_text("main")


def test_a_sweep_has_a_bar_for_each_cell_and_its_values_are_text(visit, tmp_path):
    write(tmp_path, swept({MARKUP: {"a": 10}, "2": {"a": 20}}))
    page = visit(tmp_path / "sweep.html")
    assert page.inner_text(".unbeaten").count(MARKUP) == 1 and page.evaluate("window.pwned") is None
    assert page.locator("#figures .chart").first.locator("rect.series:not([width='0'])").count() == 2


def test_a_bucket_holds_the_mean_over_its_time(tmp_path):
    h = History(tmp_path / "run", end=300)
    h.ran("x", 10, start=12.25, until=20.5, gpus=4)
    with open_database(h.save()) as db:
        data = Series(db).all()
    assert data["allocated"]["a"][11:22] == [0, 3, *[4] * 7, 2, 0]
    assert data["waiting"]["a"][9:14] == [0, 1, 1, 0.25, 0]
    assert (set(data["capacity"]), data["nodes"]["shares"][0][15]) == ({16}, 50)
