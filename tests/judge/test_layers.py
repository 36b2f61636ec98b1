"""The SQL flows one way: staging, then each scheduler's part of the contract, then the model, then the checks."""

import graphlib
import re
import shutil
from dataclasses import replace

import pytest

from stormgpu.judge.database import open_database
from stormgpu.judge.definitions import define, definitions, statements, without_comments
from stormgpu.spec import shipped
from stormgpu.spec.catalog import catalog
from stormgpu.spec.plugins import scheduler_plugins
from stormgpu.spec.schedulers import at_work, scheduler_named, schedulers
from stormgpu.spec.traits import Traits
from stormgpu.spec.views import views

EVERY = definitions(at_work(scheduler_plugins()))
STAGING, CONTRACT, MODEL = ({file.stem for file in layer.glob("*.sql")} for layer in shipped.LAYERS)
FILES = [*(file for layer in shipped.LAYERS for file in layer.glob("*.sql")), *shipped.SCHEDULERS.glob("*/*.sql")]


def reads(file):
    return define(file.read_text()).reads & EVERY.keys()


def test_each_file_defines_the_one_object_that_it_is_named_after_and_changes_none():
    for file in FILES:
        code = without_comments(file.read_text())
        fills = file.parent.parent == shipped.SCHEDULERS and file.stem in CONTRACT
        assert re.findall(r"CREATE \w+ (\w+)", code) == ([] if fills else [file.stem]), file
        assert code.count(";\n") == 1 and not re.search(r"\b(UPDATE|INSERT|SET VARIABLE|OR REPLACE)\b", code), file


def test_no_layer_reads_a_later_one_and_no_scheduler_another():
    for file in FILES:
        own = {each.stem for each in file.parent.glob("*.sql")}
        before = {"staging": set(), "contract": STAGING}.get(file.parent.name, STAGING | CONTRACT)
        assert reads(file) <= own | before, file
    graphlib.TopologicalSorter({name: each.reads & EVERY.keys() - {name} for name, each in EVERY.items()}).prepare()


def test_checks_read_only_what_is_public_and_name_no_scheduler():
    for name, kind in catalog().items():
        own, query = statements(kind.sql)
        read = query.reads.union(*(each.definition.reads for each in own.values()))
        assert not [each for each in read if each.startswith("_") or each == "getvariable"], name
        assert not own.keys() & EVERY.keys(), name
        assert not re.search(r"kueue|volcano|kai|kube-scheduler|'(kube|dra)'", kind.sql, re.IGNORECASE), name


def test_every_scheduler_declares_every_trait_that_is_read_and_cites_real_checks():
    assert {each.name for each in shipped.SCHEDULERS.iterdir()} == scheduler_plugins().keys()
    texts = [*(file.read_text() for file in FILES), *(kind.sql for kind in catalog().values())]
    assert set(re.findall(r"trait\('(\w+)'\)", " ".join(texts))) == {"decider", *Traits.__struct_fields__}
    assert {name for each in schedulers() for name in each.contract.promises} <= catalog().keys()


def test_a_relation_that_a_scheduler_forgets_is_an_error(tmp_path, monkeypatch):
    copy = replace(scheduler_named("kueue"), analysis=shutil.copytree(shipped.SCHEDULERS / "kueue", tmp_path / "kueue"))
    (copy.analysis / "limits.sql").unlink()
    monkeypatch.setattr("stormgpu.judge.definitions.scheduler_named", lambda _: copy)
    with pytest.raises(LookupError, match=r"kueue must have a file for each of \['limits'\]"):
        definitions.__wrapped__(("kueue",))


def test_a_query_builds_only_what_it_needs(h):
    with open_database(h.save()) as db:
        assert db.rows("SELECT count(*) AS n FROM nodes") == [{"n": 2}]
        assert "_node_events" in db.sql.built and "_pod_events" not in db.sql.built


@pytest.mark.parametrize("story", ["h", "d", "k", "v", "kai"])
def test_every_view_has_its_documented_columns_on_every_scheduler(request, story):
    with open_database(request.getfixturevalue(story).save()) as db:
        for name, view in views().items():
            assert set(db.sql.sql(f"FROM {name}").columns) == set(view.columns), name
