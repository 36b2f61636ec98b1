"""Privileged pods that act on a real node. Each undoes its own work on a timer, whatever becomes of stormgpu."""

import abc
import contextlib
import ipaddress
import math
from collections.abc import Collection, Iterable

import trio

from stormgpu.chaos.injection import Injection, Missed
from stormgpu.kube import labels
from stormgpu.kube.access import Need, need
from stormgpu.kube.api import Api, Json, explanation
from stormgpu.kube.endpoint import Address
from stormgpu.kube.resources import ENDPOINT_SLICES, NAMESPACES, PODS
from stormgpu.rundir.journal import Remove, Step
from stormgpu.spec.faults import Fault
from stormgpu.spec.names import prefix_of

# A helper waits this long before it acts, so that its node can still say that it has started.
LEAD_S = 3
_START_S = 180

_PARTITION = """set -e
sleep "$1"
trap 'nft delete table inet "$3"' EXIT
trap 'exit 0' TERM INT
printf %s "$4" | nft -f -
sleep "$2" & wait $!
"""
# The timer is the node's own, and is set first.
_STOP_KUBELET = """set -e
sleep "$1"
nsenter -t 1 -m -- systemd-run --on-active="$2" --timer-property=AccuracySec=1s systemctl start kubelet
nsenter -t 1 -m -- systemctl stop kubelet
"""
# Other pods of the node may run the same program, and the pod's UID is in its cgroups' names.
_KILL = """sleep "$1"
for pid in $(pgrep -f "^([^ ]*/)?$3( |$)"); do
  if grep -qF -- "$4" "/proc/$pid/cgroup"; then kill "-$2" "$pid"; fi
done
"""


def partition(table: str, seconds: float, servers: Iterable[Address], mode: str, pod_ip: str | None) -> list[str]:
    """The addresses expire in the kernel, so traffic returns even if the helper is killed with its rules in place."""
    lasts = math.ceil(seconds)
    sets, outward, inward = [], [], []
    for family, version in (("ip", 4), ("ip6", 6)):
        own = sorted({(host, port) for host, port in servers if ipaddress.ip_address(host).version == version})
        if not own or (pod_ip and ipaddress.ip_address(pod_ip).version != version):
            continue
        elements = ", ".join(f"{host} . {port:d} timeout {lasts}s" for host, port in own)
        sets.append(
            f"set v{version} {{ type ipv{version}_addr . inet_service; flags timeout; elements = {{ {elements} }} }}"
        )
        sender, receiver = (f"{family} {end} {pod_ip} " if pod_ip else "" for end in ("saddr", "daddr"))
        if mode != "inbound":
            verdict = "reject with tcp reset" if mode == "reset" else "drop"
            outward.append(f"{sender}{family} daddr . tcp dport @v{version} {verdict}")
        if mode in ("drop", "inbound"):
            inward.append(f"{receiver}{family} saddr . tcp sport @v{version} drop")
    # At this priority a Service's address has been turned into a server's, and a pod's is not yet masqueraded.
    chains = [
        "\n".join([f"chain {hook} {{", f"type filter hook {hook} priority 10", *rules, "}"])
        for hook, rules in (("output", outward), ("input", inward), ("forward", outward + inward))
    ]
    rules = "\n".join([f"table inet {table} {{", *sets, *chains, "}\n"])
    return ["sh", "-c", _PARTITION, "partition", str(LEAD_S), str(lasts), table, rules]


def stop_kubelet(seconds: float) -> list[str]:
    return ["sh", "-c", _STOP_KUBELET, "stop-kubelet", str(LEAD_S), str(math.ceil(seconds))]


def kill(program: str, pod_uid: str, *, graceful: bool) -> list[str]:
    return ["sh", "-c", _KILL, "kill", str(LEAD_S), "TERM" if graceful else "KILL", program, pod_uid.replace("-", "_")]


def namespace(run_id: str) -> Json:
    tags = {
        labels.RUN: run_id,
        "pod-security.kubernetes.io/enforce": "privileged",
        "security.openshift.io/scc.podSecurityLabelSync": "false",
    }
    return {"metadata": {"name": prefix_of(run_id), "labels": tags, "annotations": {"openshift.io/node-selector": ""}}}


def pod(run_id: str, name: str, node: str, image: str, command: list[str]) -> Json:
    # The kubelet reads $$ as $, and $(NAME) as a variable.
    words = [word.replace("$", "$$") for word in command]
    container = {"name": "fault", "image": image, "command": words, "securityContext": {"privileged": True}}
    spec = {
        "nodeName": node,
        "hostNetwork": True,
        "hostPID": True,
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "tolerations": [{"operator": "Exists"}],
        "terminationGracePeriodSeconds": 5,
        "containers": [container],
    }
    return {"metadata": {"name": name, "namespace": prefix_of(run_id), "labels": {labels.RUN: run_id}}, "spec": spec}


async def api_servers(api: Api) -> list[Address]:
    """Where pods reach the API, and where we do, which is usually where kubelets do."""
    found = [
        (address, port["port"])
        for each in await api.items(
            ENDPOINT_SLICES.path("default"), labelSelector="kubernetes.io/service-name=kubernetes"
        )
        for endpoint in each.get("endpoints") or ()
        for address in endpoint["addresses"]
        for port in each["ports"]
    ]
    host, port = api.pool.login.endpoint.addresses[0]
    with contextlib.suppress(OSError):  # Only its proxy may be able to resolve it.
        found += [(str(each[4][0]), port) for each in await trio.socket.getaddrinfo(host, port)]
    return sorted({each for each in found if not ipaddress.ip_address(each[0]).is_loopback})


class ByHelpers(Injection):
    """A fault that helpers carry out."""

    undo = "delete the helper pods, whose own timers heal it at the latest"

    @classmethod
    def permissions(cls, namespaces: Collection[str | None]) -> set[Need]:
        return need(PODS, "get delete")

    @classmethod
    @abc.abstractmethod
    def example(cls, fault: Fault) -> list[str]:
        """A helper's command, for --dry-run, with addresses that are reserved for documentation."""

    @abc.abstractmethod
    async def commands(self) -> list[tuple[str, list[str]]]:
        """Each helper's node and command, at most one for each target."""

    def steps(self) -> list[Step]:
        return [Remove(path) for path in self._paths()]

    def table(self, index: int) -> str:
        return f"{prefix_of(self.cluster.run_id)}-{self.plan.id}-{index}".replace("-", "_")

    async def servers(self) -> list[Address]:
        if not (found := await api_servers(self.cluster.observer)):
            raise Missed("the API server's addresses are not known")
        return found

    async def prepare(self) -> None:
        api, run_id, commands = self.cluster.observer, self.cluster.run_id, await self.commands()
        await api.ensure(NAMESPACES, namespace(run_id))
        problem = ""
        with trio.move_on_after(_START_S):
            for index, (node, command) in enumerate(commands):
                body = pod(run_id, f"{self.plan.id}-{index}", node, self.context.fault_image, command)
                while (reply := await api.call("POST", PODS.path(prefix_of(run_id)), body, allow=(403, 409))).is_error:
                    if reply.status_code == 409:
                        break
                    if "service account" not in (problem := explanation(reply.content)):
                        raise Missed(f"its helper pod was refused: {problem}")
                    await trio.sleep(0.2)
            for path in self._paths():
                while (status := (await api.get(path))["status"])["phase"] == "Pending":
                    problem = str([each["state"] for each in status.get("containerStatuses", ())])
                    await trio.sleep(0.2)
                if status["phase"] == "Failed":
                    raise Missed(f"its helper pod failed: {status.get('message', 'does fault_image have its tools?')}")
            await trio.sleep(LEAD_S - 1)
            return
        raise Missed(f"its helper pod did not start in {_START_S} s: {problem}")

    async def inject(self) -> None:
        """The helpers are about to act."""

    def _paths(self) -> list[str]:
        return [PODS.path(prefix_of(self.cluster.run_id), f"{self.plan.id}-{i}") for i in range(len(self.targets))]
