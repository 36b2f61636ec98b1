"""Runs one test against a mutant: plainly, or on its open databases, building only what the mutant changes."""

import contextlib
import copy
import re
import sys
import threading

import duckdb
import msgspec
import pytest
from _pytest.runner import runtestprotocol

from stormgpu.judge import database
from stormgpu.judge.database import open_database
from stormgpu.judge.definitions import define, definitions, without_comments
from stormgpu.judge.evaluation import evaluate
from stormgpu.judge.model import Model
from stormgpu.spec import shipped
from stormgpu.spec.catalog import catalog

# A mutant can make a recursion endless.
_PATIENCE_S = 60
INVALID = re.compile(r"(Parser|Binder|Catalog|Not implemented) Error")


def failure(item):
    """What a test says if it fails. It can be run any number of times."""
    item._initrequest()
    return next((str(report.longrepr) for report in runtestprotocol(item, log=False) if report.failed), None)


def _replace(patch, function, by):
    for name, module in list(sys.modules.items()):
        if name != __name__ and getattr(module, "__dict__", {}).get(function.__name__) is function:
            patch.setattr(module, function.__name__, by)


def _mutated(mutant, known):
    name = mutant.file.stem
    if mutant.file.parent == shipped.CHECKS or name not in known:
        return known
    return known | {name: define(mutant.applied(known[name].sql))}


@contextlib.contextmanager
def _in_force(mutant, connections):
    def opened(connection, known, path):
        connections.append(connection)
        return Model(connection, known, path)

    def interrupt():
        for connection in connections:
            with contextlib.suppress(duckdb.ConnectionException):
                connection.interrupt()

    timer = threading.Timer(_PATIENCE_S, interrupt)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "Model", opened)
        patch.setattr(database, "definitions", lambda schedulers: _mutated(mutant, definitions(schedulers)))
        if mutant.file.parent == shipped.CHECKS:
            kind = catalog()[mutant.file.stem]
            sql = mutant.applied(without_comments(kind.sql))
            patch.setitem(catalog(), kind.name, msgspec.structs.replace(kind, sql=sql))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def plain(item, mutant):
    with _in_force(mutant, []):
        return failure(item)


class _Opened:
    """One database, with what the test asked of it."""

    def __init__(self, db):
        self.db, self.connection = db, db.sql._connection
        self.checks, self.words, self.digests, self.answers = {}, set(), {}, {}
        provide = db.sql._provide_for
        db.sql._provide_for = lambda query: (self.words.update(re.findall(r"\w+", query.lower())), provide(query))

    def evaluate(self, kind, check, named):
        key = kind.name, repr(check), kind.role, named
        if key not in self.answers:
            self.answers[key] = evaluate(self.db, kind, check, named=named)
            self.checks.setdefault(key, (kind, check, named, define(kind.sql).reads))
        return copy.deepcopy(self.answers[key])

    def _digest(self, name):
        return self.connection.execute(f"SELECT count(*), sum(hash(_row)) FROM {name} _row").fetchall()

    def reads(self, mutant):
        name = mutant.file.stem
        if mutant.file.parent == shipped.CHECKS:
            return any(key[0] == name for key in self.checks)
        return name in self.db.sql.built and mutant.applied(sql := self.db.sql._definitions[name].sql) != sql

    @contextlib.contextmanager
    def restored(self):
        model = self.db.sql
        before = list(model.built), model._definitions, dict(self.answers), dict(self.checks)
        self.connection.begin()
        try:
            yield
        finally:
            self.connection.rollback()
            model.built, model._definitions, self.answers, self.checks = before

    def infect(self, mutant):
        """Builds again what depends on the mutant. Says whether anything that the test asked for may have changed."""
        model, name, of_check = self.db.sql, mutant.file.stem, mutant.file.parent == shipped.CHECKS
        model._definitions, changed = _mutated(mutant, model._definitions), set()
        for each in [] if of_check else model.built:
            definition = model._definitions[each]
            if each == name or definition.reads & changed:
                kind = re.search(r"CREATE (\w+)", definition.sql)[1]
                if kind == "TABLE" and each not in self.digests:
                    self.digests[each] = self._digest(each)
                if kind == "TABLE" or each == name:
                    self.connection.execute(f"DROP {kind} {each}; {definition.sql}")
                if kind != "TABLE" or self._digest(each) != self.digests[each]:
                    changed.add(each)
        differs = bool(changed & self.words)
        for key, (kind, check, named, reads) in self.checks.items():
            if reads & changed or (of_check and key[0] == name):
                before, now = self.answers.pop(key), msgspec.structs.replace(kind, sql=catalog()[kind.name].sql)
                differs |= self.evaluate(now, check, named) != before
        return differs


class Trial(contextlib.ExitStack):
    """A test that has run once, with its databases still open."""

    def __init__(self, item):
        super().__init__()
        self.item, self.opened, self.repeats = item, [], None

    def _run(self, opening):
        def answer(db, kind, check, *, named):
            return next(each for each in self.opened if each and each.db is db).evaluate(kind, check, named)

        with pytest.MonkeyPatch.context() as patch:
            _replace(patch, open_database, contextlib.contextmanager(opening))
            _replace(patch, evaluate, answer)
            return failure(self.item)

    def first(self):
        def opening(*arguments, **options):
            self.opened.append(None)
            self.opened[-1] = _Opened(self.enter_context(open_database(*arguments, **options)))
            yield self.opened[-1].db

        return self._run(opening)

    def _again(self):
        turns = iter(self.opened)

        def opening(path, *arguments, **options):
            db = kept.db if (kept := next(turns)) else self.enter_context(open_database(path, *arguments, **options))
            db.path = path
            yield db

        return self._run(opening)

    @contextlib.contextmanager
    def _restored(self):
        with contextlib.ExitStack() as stack:
            for each in filter(None, self.opened):
                stack.enter_context(each.restored())
            yield

    def against(self, mutant):
        """What the test says if it fails."""
        if not (readers := [each for each in self.opened if each and each.reads(mutant)]):
            return None
        if self.repeats is None:
            with self._restored():
                self.repeats = not self._again()
        with self._restored(), _in_force(mutant, [each.connection for each in readers]):
            try:
                if not sum(each.infect(mutant) for each in readers):
                    return None
                if self.repeats:
                    return self._again()
            except (duckdb.Error, RuntimeError, OSError, ValueError) as error:
                return f"{error} {error.__context__}"
        return plain(self.item, mutant)
