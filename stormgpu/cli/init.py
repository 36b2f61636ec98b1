"""`stormgpu init`."""

import os
from pathlib import Path
from typing import Any

import click

from stormgpu.cli.cluster import kubeconfig_option, optional_site
from stormgpu.errors import InputError
from stormgpu.spec.printable import printable
from stormgpu.spec.site import Site

_TEMPLATE = Path(__file__).with_name("starter.yaml.j2")
_OTHER_NAME = "Nothing is overwritten: give another name, as in `stormgpu init other.yaml`."


def _flow(value: Any) -> str:
    """One line of YAML, whatever the value holds."""
    import json

    import yaml

    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=10**6).strip()[1:-1]
    return json.dumps(value) if "\n" in text else text


def _columns(pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := next((pair for pair in pairs if "=" not in pair), None):
        raise click.BadParameter(
            f"expected MEANING=HEADING, such as gpus=gpu_num, got {wrong!r}", param_hint="--column"
        )
    return {meaning.strip(): heading for meaning, _, heading in (pair.partition("=") for pair in pairs)}


def _from_trace(trace: Path, keys: dict[str, Any], folder: Path, synthetic: bool, skipping: bool) -> dict[str, Any]:
    from stormgpu.plan import fitting
    from stormgpu.plan.traces.jobs import read_jobs
    from stormgpu.spec.load import parse_profile
    from stormgpu.spec.problems import Problems

    written = {"name": "history", "trace": str(trace), **keys}
    [load], problems = parse_profile(_flow({"load": [written]}), "--column").load, Problems()
    jobs, notes = read_jobs(load, str(trace), 0, None, problems)
    problems.raise_any()
    for note in notes:
        click.echo(f"note: {note}", err=True)
    fitted = fitting.fit(jobs, skipping=skipping)
    if fitted.until_s:
        click.echo(f"note: took the first {fitted.taken:,} of its {len(jobs):,} jobs", err=True)
    path = os.path.relpath(trace.resolve(), folder.resolve())
    return {
        "fitted": fitted,
        "pools": fitted.pools,
        "replay": {"trace": path, "keys": keys, "speedup": f"{fitted.speedup:f}".rstrip("0").rstrip(".")},
        "loads": synthetic and fitting.loads(fitted),
    }


def _from_cluster(site: Site, beside: Path) -> dict[str, Any]:
    import trio
    import yaml
    from msgspec.structs import asdict

    from stormgpu.spec.gpus import GpuNames
    from stormgpu.target import twin

    found = trio.run(twin.read, site)
    for note in found.notes:
        click.echo(f"note: {printable(note)}", err=True)
    usual = {GpuNames().resource, found.gpu.resource}
    # The keys that keep pods off each pool with GPUs. Only if no pool is open do the starter's pods tolerate them.
    barred = [
        {each.partition(":")[0].partition("=")[0] for each in pool.get("taints", ()) if ":Prefer" not in each} - usual
        for pool in found.pools
        if pool["gpus"]
    ]
    return {
        "twin": found,
        "pools": found.pools,
        "gpu": {key: value for key, value in asdict(found.gpu).items() if value != getattr(GpuNames(), key)},
        "beside": beside.name,
        "manifests": found.manifests and yaml.safe_dump_all(found.manifests, sort_keys=False),
        "tolerations": all(barred) and [{"key": key, "operator": "Exists"} for key in sorted(usual.union(*barred))],
    }


@click.command()
@click.argument("file", default="profile.yaml", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--trace",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Replay your own jobs: `sacct -P` output, or a table.",
)
@click.option("--column", "pairs", multiple=True, metavar="MEANING=HEADING", help="What a column of the table holds.")
@click.option("--time-format", metavar="FORMAT", help="How the table writes dates, such as '%d/%m/%Y %H:%M'.")
@click.option("--synthetic", is_flag=True, help="Generate jobs like the trace's, instead of replaying them.")
@click.option("--context", metavar="NAME", help="Copy this cluster's nodes, queues and settings. It is only read.")
@kubeconfig_option
def init(
    file: Path,
    trace: Path | None,
    pairs: tuple[str, ...],
    time_format: str | None,
    synthetic: bool,
    context: str | None,
    kubeconfig: Path | None,
) -> None:
    """Write a commented starter profile to FILE, by default profile.yaml."""
    import shlex

    import jinja2

    from stormgpu.lab.skipping import self_test

    for option, given in (("--column", pairs), ("--time-format", time_format), ("--synthetic", synthetic)):
        if given and not trace:
            raise click.UsageError(f"{option} needs --trace.")
    if file.exists():
        raise InputError(f"{file} exists", _OTHER_NAME)
    # A profile for a real cluster must not hold its GPUs for days.
    why_real = "a real cluster cannot skip time" if context else self_test()
    parts: dict[str, Any] = {"pools": [{"pool": "gpu", "count": 4, "gpus": 8}], "fitted": None, "loads": None}
    parts |= {"twin": None, "manifests": None, "tolerations": None, "gpu": None}
    texts: dict[Path, str] = {}
    if trace:
        keys = {"columns": _columns(pairs), "time_format": time_format}
        given_keys = {key: value for key, value in keys.items() if value}
        parts |= _from_trace(trace, given_keys, file.parent, synthetic, not why_real)
    if site := optional_site(context, kubeconfig, {}):
        parts |= _from_cluster(site, beside := file.with_name(f"{file.stem}-manifests.yaml"))
        texts |= {beside: parts["manifests"]} if parts["manifests"] else {}
    largest = max(pool["gpus"] for pool in parts["pools"])
    sizes = {"choice": {gpus: weight for gpus, weight in ((1, 70), (2, 20), (4, 10)) if gpus <= largest}}
    templates = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    templates.filters["flow"] = _flow
    parts |= {"context": context, "sizes": sizes, "why_real": why_real}
    texts[file] = templates.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(**parts)
    for path, text in texts.items():
        try:
            with path.open("x", encoding="utf-8") as out:
                out.write(text)
        except FileExistsError:
            raise InputError(f"{path} exists", _OTHER_NAME) from None
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}", "Give a file in a folder that exists.") from None
    click.echo(f"Wrote {' and '.join(map(str, reversed(texts)))}. Next: stormgpu run {shlex.quote(str(file))}")
