import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from stormgpu.cli.init import init
from stormgpu.plan.build import make_plan
from stormgpu.spec.load import load_profile
from tests.program import run, stormgpu

SACCT = Path(__file__).parents[1] / "plan" / "data" / "sacct.txt"


def written(folder, *arguments):
    done = stormgpu("init", *arguments, cwd=folder)
    assert done.returncode == 0, done.stderr
    return make_plan(load_profile(str(folder / "profile.yaml")))


def without_skipping(folder, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("stormgpu.lab.skipping.self_test", lambda: "this machine cannot skip")
        assert CliRunner().invoke(init, list(arguments)).exit_code == 0
    assert "# Times are shortened, since this machine cannot skip." in (folder / "profile.yaml").read_text()
    return make_plan(load_profile(str(folder / "profile.yaml")))


def test_without_skipping_the_plain_profile_has_short_jobs_and_timers(tmp_path):
    plan = without_skipping(tmp_path)
    assert plan.profile.lab.timers == "short" and plan.survey.total.longest_s < 60 and not plan.warnings


def test_a_history_keeps_its_true_times_and_is_cut_to_a_week(tmp_path):
    (tmp_path / "t.csv").write_text("at,runtime,gpus\n" + "".join(f"{3600 * n},20h,4\n" for n in range(200)))
    plan = written(tmp_path, "--trace", "t.csv")
    assert "speedup" not in (tmp_path / "profile.yaml").read_text() and plan.profile.lab.timers == "stock"
    assert (plan.job_count, {job.runtime_s for job in plan.jobs()}, plan.warnings) == (169, {72_000}, [])


def test_the_plain_profile_is_valid_and_is_never_overwritten(tmp_path):
    plan = written(tmp_path)
    assert plan.job_count == 63 and not plan.warnings
    assert plan.profile.lab.timers == "stock" and plan.survey.total.longest_s > 600
    (tmp_path / "profile.yaml").write_text("mine")
    assert stormgpu("init", cwd=tmp_path).returncode == 2 and (tmp_path / "profile.yaml").read_text() == "mine"


def test_a_trace_gets_nodes_that_fit_it_and_time_to_end(tmp_path):
    shutil.copy(SACCT, odd := tmp_path / "a: #b\n.txt")
    plan = written(tmp_path, "--trace", odd)
    assert (plan.job_count, sum(node.gpus for node in plan.nodes), plan.warnings) == (9, 40, [])
    assert max(job.at_s + job.runtime_s for job in plan.jobs()) < plan.profile.timeout_s / 2


def test_a_long_history_gets_a_shorter_window_its_priorities_and_its_pools(tmp_path):
    rows = (f"{600 * n},2h,4,{['low', 'normal', 'high'][n % 3]},{['A100', 'T4'][n % 2]}\n" for n in range(864))
    (tmp_path / "t.csv").write_text("at,runtime,gpus,priority,model\n" + "".join(rows))
    plan = without_skipping(tmp_path, "--trace", "t.csv")
    assert (plan.profile.load[0].speedup, plan.job_count, plan.warnings) == (600, 301, [])
    assert {name: each.value for name, each in plan.profile.priorities.items()} == {
        "high": 100,
        "normal": 0,
        "low": -100,
    }
    assert {node.model for node in plan.nodes} == {"A100", "T4"}


def test_a_job_that_never_started_sizes_nothing(tmp_path):
    (tmp_path / "s.txt").write_text(SACCT.read_text().replace("gres/gpu=4,", "gres/gpu=512,"))
    plan = written(tmp_path, "--trace", "s.txt", "--synthetic")
    assert (plan.job_count, [node.gpus for node in plan.nodes]) == (5, [8] * 5)


@pytest.fixture
def table(tmp_path):
    rows = (f"{60 * n},{600 if n % 10 else 6000},{1 if n % 4 else 8},{'ab'[n % 3 == 0]}\n" for n in range(1500))
    (tmp_path / "t.csv").write_text("sent,took,cards,team\n" + "".join(rows))
    return [
        "--trace",
        "t.csv",
        *(f"--column={each}" for each in ("at=sent", "runtime=took", "gpus=cards", "tenant=team")),
    ]


def test_a_long_table_that_is_sped_up_is_cut_to_its_first_thousand_jobs(tmp_path, table):
    assert without_skipping(tmp_path, *table).job_count == 1000


def test_synthetic_jobs_have_the_traces_tenants_rate_and_sizes(tmp_path, table):
    plan = written(tmp_path, *table, "--synthetic")
    assert {name: each.jobs for name, each in plan.survey.tenants.items()} == {"a": 1000, "b": 500}
    assert plan.survey.total.gpus == pytest.approx(4125, rel=0.1)
    assert plan.survey.total.last_s == pytest.approx(90_000, rel=0.15) and not plan.traces


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--synthetic"], "needs --trace"),
        (["--trace", SACCT, "--column", "gpus"], "MEANING=HEADING"),
        (["a/b"], "folder"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, arguments, said):
    done = stormgpu("init", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.lab
def test_from_a_trace_to_a_report_with_the_sites_waits(tmp_path):
    written(tmp_path, "--trace", SACCT)
    outcome = run(tmp_path, tmp_path / "profile.yaml", "--set", "load.history.speedup=30000")
    [row] = outcome.sql("FROM history")
    assert outcome.code == 0 and (row["jobs"], row["site_p50_s"], row["site_p95_s"]) == (5, 60, 7200)
    assert "lower `speedup`" in json.dumps(outcome.verdict["notes"])
    assert "The site&#39;s waits" in (outcome.path / "report.html").read_text().replace("'", "&#39;")
