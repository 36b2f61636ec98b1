"""The external metrics API, as an aggregated server on loopback, from which the real HPA controller reads."""

import base64
import functools
import ssl
from collections.abc import Callable
from pathlib import Path

import trio

from stormgpu.errors import ToolError
from stormgpu.kube import objects
from stormgpu.kube.api import Api
from stormgpu.kube.resources import API_SERVICES, SERVICES
from stormgpu.kube.server import answer_in_json
from stormgpu.lab.credentials import LOOPBACK, Authority
from stormgpu.lab.wiring import LEASE_NAMESPACE

_GROUP, _VERSION = "external.metrics.k8s.io", "v1beta1"
_ROOT = f"/apis/{_GROUP}/{_VERSION}"
_NAME = "stormgpu-metrics"
_KIND = "ExternalMetricValueList"
_READY_TIMEOUT_S = 60


class ExternalMetrics:
    def __init__(self, port: int, ca: Authority) -> None:
        self._port, self._ca = port, ca
        # The value of a metric, by its name.
        self.read: Callable[[str], float | None] = lambda name: None

    async def serve(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=self._ca.file)
        tls.verify_mode = ssl.CERT_REQUIRED
        tls.load_cert_chain(self._ca.identity(_NAME, f"{_NAME}.{LEASE_NAMESPACE}.svc"))
        listeners = await trio.open_ssl_over_tcp_listeners(self._port, tls, host=LOOPBACK, https_compatible=True)
        task_status.started()
        await trio.serve_listeners(functools.partial(answer_in_json, self._answer), listeners)

    async def register(self, api: Api) -> None:
        """An ExternalName is the one kind of Service that may lead to loopback."""
        where = {"name": _NAME, "namespace": LEASE_NAMESPACE}
        await api.ensure(SERVICES, {"metadata": where, "spec": {"type": "ExternalName", "externalName": "localhost"}})
        spec = {
            "group": _GROUP,
            "version": _VERSION,
            "service": {**where, "port": self._port},
            "caBundle": base64.b64encode(Path(self._ca.file).read_bytes()).decode(),
            "groupPriorityMinimum": 100,
            "versionPriority": 100,
        }
        await api.ensure(API_SERVICES, {"metadata": {"name": f"{_VERSION}.{_GROUP}"}, "spec": spec})
        with trio.move_on_after(_READY_TIMEOUT_S):
            while not (await api.call("GET", _ROOT, allow=(404, 503))).is_success:
                await trio.sleep(0.05)
            return
        raise ToolError(f"the API server did not reach the metrics API in {_READY_TIMEOUT_S} s", "See its log.")

    async def _answer(self, path: str) -> tuple[int, object]:
        version = f"{_GROUP}/{_VERSION}"
        if path == _ROOT:
            resources = [{"name": "demand", "singularName": "", "namespaced": True, "kind": _KIND, "verbs": ["get"]}]
            return 200, {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": version, "resources": resources}
        name = path.rpartition("/")[2]
        if not path.startswith(f"{_ROOT}/namespaces/") or (value := self.read(name)) is None:
            return 404, {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404}
        item = {"metricName": name, "timestamp": objects.timestamp(), "value": f"{round(value * 1000)}m"}
        return 200, {"apiVersion": version, "kind": _KIND, "metadata": {}, "items": [item]}
