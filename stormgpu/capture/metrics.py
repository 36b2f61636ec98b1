"""Scrapes the schedulers' Prometheus metrics."""

import contextlib
import math
import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx
import trio
from prometheus_client.parser import text_string_to_metric_families

from stormgpu.capture.writer import CaptureWriter
from stormgpu.errors import InputError
from stormgpu.kube.endpoint import Endpoint
from stormgpu.kube.transport import Pool
from stormgpu.redaction.text import without_credentials
from stormgpu.spec.schedulers import schedulers
from stormgpu.spec.site import Metrics

_TOKEN = "STORMGPU_METRICS_TOKEN"
_ANSWER_S = 5
# Left out: the Go runtime, histograms' buckets, and the series that a scheduler makes for every plugin and job.
_WANTED = re.compile(
    rf"^(?:(?:scheduler|{'|'.join(re.escape(each.name) for each in schedulers() if each.programs)})_"
    r"(?!\w*_bucket\{|plugin_|framework_|\w*\{[^}]*job_(?:id|name)=)"
    r'|kube_pod_resource_request\{[^}]*resource="[^"]*(?:gpu|/mig-)).*',
    re.MULTILINE,
)


class MetricsPage(NamedTuple):
    # A replica of the lab's, or a URL.
    name: str
    endpoint: Endpoint
    path: str = "/metrics"


def sources_at(settings: Metrics) -> list[MetricsPage]:
    """The cluster's own credentials are never sent to them."""
    if not (token := os.environ.get(_TOKEN, "").strip()).isprintable():
        raise InputError(f"{_TOKEN} holds a control character")
    found: list[MetricsPage] = []
    for url in settings.urls:
        parts = urlsplit(url)
        plain = parts.scheme == "http"
        address = parts.hostname or "", parts.port or (80 if plain else 443)
        endpoint = Endpoint(addresses=(address,), plain=plain, insecure=settings.insecure)
        path = (parts.path or "/metrics") + (f"?{parts.query}" if parts.query else "")
        name = without_credentials(url)
        name += f" ({len(found) + 1})" if name in (each.name for each in found) else ""
        found.append(MetricsPage(name, endpoint.as_(token) if token and not plain else endpoint, path))
    return found


def samples(text: str) -> list[tuple[str, dict[str, str], float]]:
    """Read without the comments, since the parser would rename whatever they call a counter."""
    families = text_string_to_metric_families("\n".join(_WANTED.findall(text)))
    found = (each for family in families for each in family.samples if math.isfinite(each.value))
    return [(each.name, each.labels, each.value) for each in found]


async def scrape(sources: list[MetricsPage], every_s: float, writer: CaptureWriter) -> None:
    """All the samples of one round carry the time at which it began."""
    async with contextlib.AsyncExitStack() as stack:
        pools = [await stack.enter_async_context(Pool(source.endpoint, 1)) for source in sources]
        while True:
            due_s = writer.now()
            async with trio.open_nursery() as nursery:
                for source, pool in zip(sources, pools, strict=True):
                    nursery.start_soon(_scrape_one, source, pool, due_s, writer)
            await writer.sleep_until(due_s + every_s)


async def _scrape_one(source: MetricsPage, pool: Pool, due_s: float, writer: CaptureWriter) -> None:
    status, problem = None, ""
    try:
        reply = await pool.send("GET", source.path, accept="text/plain", timeout_s=_ANSWER_S)
        if (status := reply.status) != 200:
            raise ValueError(f"it answered {status}")
        for name, tags, value in await trio.to_thread.run_sync(samples, reply.body.decode(errors="replace")):
            writer.tables["metrics"].append((due_s, source.name, name, list(tags.items()), value))
    except (httpx.TransportError, ValueError) as error:
        problem = str(error) or type(error).__name__
    outcome = "refused" if problem else "ok"
    writer.tables["requests"].append(
        ("scrape", "Metric", source.name, 1, due_s, due_s, writer.now(), status, outcome, problem)
    )
