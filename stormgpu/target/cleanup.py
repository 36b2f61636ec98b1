"""Takes back all that a run did to a user's cluster."""

import contextlib
import shlex
import time
from collections.abc import Callable
from datetime import UTC, datetime

from stormgpu.errors import InputError, ToolError, first_cause
from stormgpu.kube.api import Api, open_api
from stormgpu.kube.login import Login
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.journal import Command, Entry, Journal, unhealed
from stormgpu.rundir.state import PrivateState
from stormgpu.spec.names import is_run_id
from stormgpu.spec.site import Site
from stormgpu.target.contact import command_env, greet, identify, login_for
from stormgpu.target.search import MARKS, Leftovers, search
from stormgpu.target.sweep import Sweep
from stormgpu.target.undo import Undoer


class Unclean(ToolError):
    def __init__(self, problem: object, again: str) -> None:
        super().__init__(f"the cluster is not clean yet: {problem}", f"Put that right, and run `{again}`.")


class Cleanup:
    def __init__(
        self, run_id: str, site: Site, directory: RunDir | None, say: Callable[[str], None], commands: bool = True
    ) -> None:
        if not is_run_id(run_id):
            raise InputError(f"{run_id!r} is no id of a run", "It is the label stormgpu.io/run of the run's objects.")
        self._run_id, self._site, self._directory, self._say, self._commands = run_id, site, directory, say, commands
        self.state = PrivateState(run_id)

    async def afterwards(self, uid: str | None) -> None:
        """`uid` is that of the run's cluster. On another there would be nothing to find, which is not clean."""
        login, access = login_for(self._site), self.state.access()
        with self.state.in_use():
            async with open_api(login) as api:
                await greet(api, self._site.context)
                if (uid := access.uid if access else uid) and await identify(api) != uid:
                    raise ToolError(
                        f"the context {self._site.context} leads to another cluster than the run's",
                        "Name the right one with --context and --kubeconfig.",
                    )
                found = await search(api, self._run_id)
            await self.run(login, found)

    async def run(self, login: Login, found: Leftovers | None = None) -> None:
        """What cannot be undone does not keep the rest from being. `found` adds to a journal, which may be wrong."""
        entries = self._directory.journal.read() if self._directory else []
        journalled = any(entry.made for entry in entries)
        # The journal of one's own run names all the kinds that its account could make.
        unseen = found.unseen if found and not (journalled and self.state.access()) else []
        if found:
            unlabelled = [each for each in found.unlabelled if each.kind == "Event" or not journalled]
            entries += [Entry(made=found.labelled + unlabelled), *found.marks]
        try:
            async with open_api(login) as api:
                api.entitled = True
                problems = await self._heal(api, entries)
                made = list(dict.fromkeys(each for entry in entries for each in entry.made))
                try:
                    removed = await Sweep(api, self._run_id, made, self._say).remove()
                except ToolError as error:
                    problems.append(str(error))
                if problems:
                    raise ToolError("; ".join(problems))
        except Exception as error:
            if not isinstance(cause := first_cause(error), ToolError):
                raise
            named = [self._directory.name] if self._directory else ["--id", self._run_id]
            context = [] if self._directory and self.state.access() else ["--context", self._site.context]
            raise Unclean(cause, shlex.join(["stormgpu", "clean", *named, *context])) from error
        self.state.note_clean()
        self._conclude(entries, removed, unseen)

    async def _heal(self, api: Api, entries: list[Entry]) -> list[str]:
        """Commands come only from the user's own journal, whatever the run directory says."""
        undoer, problems = Undoer(api, self._run_id, command_env(self._site), self._say), []
        own = self.state.journal.read()
        theirs = [each for each in unhealed(entries) if each.fault not in {entry.fault for entry in own}]
        for entry in [*unhealed(own), *theirs]:
            self._say(f"Healing {entry.fault}: {entry.undo}")
            failed = []
            for step in entry.steps:
                try:
                    if not isinstance(step, Command) or self._may_run(step, trusted=entry not in theirs):
                        await undoer.undo(step)
                except ToolError as error:
                    failed.append(f"{entry.fault}: {error}")
            problems += failed
            if not failed and entry.fault != MARKS:
                self._note_healed(entry, self.state.journal if entry not in theirs else None)
        return problems

    def _may_run(self, step: Command, *, trusted: bool) -> bool:
        if step.words:
            self._say(f"  {'' if trusted and self._commands else 'not run: '}{shlex.join(step.words)}")
        if self._commands and not trusted:
            raise ToolError(
                "its heal command is not among your own runs', so it was not run "
                "(Heal it yourself, and then pass --skip-commands.)"
            )
        return self._commands

    def _note_healed(self, entry: Entry, private: Journal | None) -> None:
        for journal in filter(None, (private, self._directory.journal if self._directory else None)):
            # Healing twice does no harm.
            with contextlib.suppress(ToolError):
                journal.append(Entry(fault=entry.fault, healed=True))

    def _conclude(self, entries: list[Entry], removed: int, unseen: list[str]) -> None:
        silent = [entry for entry in entries if (entry.silent_until or 0) > time.time()]
        for entry in silent:
            until = f"{datetime.fromtimestamp(entry.silent_until or 0, UTC):%H:%M:%S}Z"
            self._say(f"Warning: {', '.join(entry.targets)} cannot hear us, and will heal on a timer at about {until}")
        left = "nothing else of the run is left" if silent else "nothing of the run is left"
        if not (removed or self._directory or self.state.access()):
            left = f"nothing on {self._site.context} bears the id {self._run_id}"
        if unseen:
            left = f"{len(unseen):,} kinds could not be listed, such as {', '.join(unseen[:3])}; the others are clean"
        self._say(f"Removed {removed:,} objects; {left}" if removed else left[0].upper() + left[1:])
