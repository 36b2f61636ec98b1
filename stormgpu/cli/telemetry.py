"""The options that name sources of GPU samples."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from stormgpu.cli.plan import Command

if TYPE_CHECKING:
    from stormgpu.spec.site import Pods, Telemetry

_AGENTS = "app.kubernetes.io/name=stormgpu-agent"
# The GPU Operator uses the second where DRA serves the GPUs.
_EXPORTERS = "app in (nvidia-dcgm-exporter,nvidia-dcgm-exporter-dra)"


def telemetry_options(command: Command) -> Command:
    for decorate in (
        click.option(
            "--sample-rate",
            type=click.FloatRange(0.001, 100),
            default=10,
            metavar="HZ",
            help="Samples a second of each GPU.  [default: 10]",
        ),
        click.option(
            "--dcgm", multiple=True, metavar="URL|pods:NAMESPACE", help="Read dcgm-exporter. May be repeated."
        ),
        click.option(
            "--agent", multiple=True, metavar="HOST:PORT|pods:NAMESPACE", help="Read agents. May be repeated."
        ),
        click.option("--nvml", is_flag=True, help="Sample this machine's GPUs."),
    ):
        command = decorate(command)
    return command


def address(context: click.Context | None, _: click.Parameter | None, text: str) -> tuple[str, int]:
    match = re.fullmatch(
        r"(?:https://)?(?:\[([0-9a-fA-F:.]+)\]|([0-9a-fA-F:]+:[0-9a-fA-F]*|[-\w]+(?:\.[-\w]+)*)):([0-9]{1,5})/?",
        text,
        re.ASCII,
    )
    if not match or int(match[3]) > 65535:
        raise click.BadParameter(f"expected HOST:PORT, such as 127.0.0.1:9402; got {text!r}")
    return match[1] or match[2], int(match[3])


def _pods(text: str, usual: str) -> "Pods":
    from stormgpu.kube import selectors
    from stormgpu.spec import names
    from stormgpu.spec.site import Pods

    namespace, _, selector = text.removeprefix("pods:").partition("/")
    try:
        selectors.parse(selector or usual)
        return Pods(names.NAMESPACE.check(namespace), selector or usual)
    except ValueError as error:
        raise click.BadParameter(f"{text!r} should be pods:NAMESPACE or pods:NAMESPACE/SELECTOR: {error}") from None


def _url(text: str) -> str:
    try:
        url = urlsplit(text if "://" in text else f"http://{text}")
        usable = url.scheme in ("http", "https") and url.hostname and url.hostname.encode("idna") and url.port != 0
    except ValueError:
        usable = False
    if not usable or url.username or not text.isprintable():
        raise click.BadParameter(
            "expected a URL with no password, such as http://node:9400/metrics", param_hint="--dcgm"
        )
    return url._replace(path=url.path.rstrip("/") or "/metrics").geturl()


def telemetry_from(options: dict[str, Any], *, needs_token: bool = True) -> "Telemetry":
    """Takes its own out of `options`."""
    from stormgpu.spec.site import Telemetry

    agents, exporters = (dict.fromkeys(options.pop(name)) for name in ("agent", "dcgm"))
    if (rate := options.pop("sample_rate")) != rate:
        raise click.BadParameter("expected a number", param_hint="--sample-rate")
    telemetry = Telemetry(
        nvml=options.pop("nvml"),
        agents=[_pods(each, _AGENTS) if each.startswith("pods:") else address(None, None, each) for each in agents],
        dcgm=[_pods(each, _EXPORTERS) if each.startswith("pods:") else _url(each) for each in exporters],
        rate=rate,
    )
    if agents and needs_token:
        from stormgpu.capture.gpus import secret

        secret.token()
    return telemetry
