"""Changes to nodes that carry the run's mark, and the steps that take faults back. Each is safe to repeat."""

import os
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence

import trio

from stormgpu.errors import ToolError
from stormgpu.kube import labels
from stormgpu.kube.api import MERGE_PATCH, Api, Json
from stormgpu.kube.resources import NODES
from stormgpu.rundir.journal import Command, Remove, Step, Uncordon, Untaint
from stormgpu.schedulers.manifests import made_by

COMMAND_S = 600
_REMOVAL_S = 120


class Undoer:
    """`env` is what the user's commands get beyond our own environment."""

    def __init__(
        self, api: Api, run_id: str, env: Mapping[str, str], say: Callable[[str], None], patience_s: float = 30
    ) -> None:
        self._api, self._run_id, self._env, self._say, self._patience_s = api, run_id, env, say, patience_s

    async def cordon(self, name: str) -> None:
        """One that is cordoned already gets no mark, and so stays cordoned."""
        ours = {"metadata": {"annotations": {labels.CORDONED: self._run_id}}, "spec": {"unschedulable": True}}
        await self._change(name, lambda node: None if node["spec"].get("unschedulable") else ours)

    async def taint(self, name: str) -> None:
        def tainted(node: Json) -> Json | None:
            taints = node["spec"].get("taints", [])
            ours = {"key": labels.LOST, "value": self._run_id, "effect": "NoExecute"}
            return None if any(each["key"] == labels.LOST for each in taints) else {"spec": {"taints": [*taints, ours]}}

        await self._change(name, tainted)

    async def undo(self, step: Step) -> None:
        match step:
            case Uncordon(node):
                await self._change(node, self._uncordoned)
            case Untaint(node):
                await self._change(node, self._untainted)
            case Remove(path, wait):
                await self._remove(path, wait)
            case Command(words, folder):
                if problem := await self.run(words, folder):
                    raise ToolError(
                        f"the heal command {problem} (If nothing is broken, `clean --skip-commands` says so.)"
                    )

    async def run(self, words: Sequence[str], folder: str, *, quiet: bool = False) -> str | None:
        """How it failed, if it did. Its words and its output are only said, since the answer is stored.

        The terminal's Ctrl-C does not reach it, since healing must go on.
        """

        async def end(process: trio.Process) -> None:
            os.killpg(process.pid, signal.SIGKILL)

        try:
            with trio.fail_after(COMMAND_S):
                done = await trio.run_process(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    capture_stderr=True,
                    cwd=folder if await trio.Path(folder).is_dir() else None,
                    env={**os.environ, **self._env},
                    start_new_session=True,
                    deliver_cancel=end,
                    check=False,
                )
        except (OSError, trio.TooSlowError) as error:
            problem, said = f"failed: {getattr(error, 'strerror', f'no end after {COMMAND_S} s')}", ""
        else:
            if not done.returncode:
                return None
            problem, said = f"exited with status {done.returncode}", done.stderr[-300:].decode(errors="replace")
        if not quiet:
            self._say(f"Warning: `{shlex.join(words)}` {problem}. {said}".strip())
        return problem

    def _uncordoned(self, node: Json) -> Json | None:
        if node["metadata"].get("annotations", {}).get(labels.CORDONED) != self._run_id:
            return None
        return {"metadata": {"annotations": {labels.CORDONED: None}}, "spec": {"unschedulable": None}}

    def _untainted(self, node: Json) -> Json | None:
        taints = node["spec"].get("taints", [])
        kept = [each for each in taints if (each["key"], each.get("value")) != (labels.LOST, self._run_id)]
        return None if kept == taints else {"spec": {"taints": kept or None}}

    async def _get(self, path: str) -> Json | None:
        reply = await self._api.call("GET", path, allow=(404,), patience_s=self._patience_s)
        return reply.json() if reply.is_success else None

    async def _change(self, name: str, patch_for: Callable[[Json], Json | None]) -> None:
        """Applies only to the node as it was read, so that nobody else's change is lost."""
        path = NODES.path(None, name)
        while (node := await self._get(path)) and (patch := patch_for(node)):
            guard = {**patch.get("metadata", {}), "resourceVersion": node["metadata"]["resourceVersion"]}
            body = {**patch, "metadata": guard}
            reply = await self._api.call(
                "PATCH", path, body, content_type=MERGE_PATCH, allow=(404, 409), patience_s=self._patience_s
            )
            if reply.status_code != 409:
                return

    async def _remove(self, path: str, wait: bool) -> None:
        give_up = trio.current_time() + _REMOVAL_S
        while (found := await self._get(path)) and made_by(found, self._run_id):
            if "deletionTimestamp" not in found["metadata"]:
                options = {"propagationPolicy": "Background", "preconditions": {"uid": found["metadata"]["uid"]}}
                await self._api.call("DELETE", path, options, allow=(404, 409), patience_s=self._patience_s)
            elif not wait:
                return
            elif trio.current_time() > give_up:
                raise ToolError(f"{path} is still there after {_REMOVAL_S} s: its controller has not undone it")
            else:
                await trio.sleep(0.2)
