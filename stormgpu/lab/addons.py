"""Kueue and Volcano in the cache: their programs, and the definitions that they need in the cluster."""

import hashlib
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from stormgpu.errors import InputError, ToolError
from stormgpu.kube.api import Json
from stormgpu.lab import sources
from stormgpu.lab.cache import Say, cache_dir, publish, workshop
from stormgpu.lab.install import require_linux
from stormgpu.spec.profile import LabSettings

_RECORD = "addon.json"
_KEPT_KINDS = ("CustomResourceDefinition", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


class _Release(NamedTuple):
    # For each component, the names that its program goes by.
    programs: dict[str, tuple[str, ...]]
    # The official ones, with {} for the version.
    images: tuple[str, ...]
    manifest: str
    # A definition that a usable manifest has, and the version of it that we speak.
    needs: tuple[str, str]


RELEASES = {
    "kueue": _Release(
        {"kueue": ("kueue", "manager")},
        ("registry.k8s.io/kueue/kueue:{}",),
        "https://github.com/kubernetes-sigs/kueue/releases/download/{}/manifests.yaml",
        ("workloads.kueue.x-k8s.io", "v1beta2"),
    ),
    "volcano": _Release(
        {"volcano-scheduler": ("vc-scheduler",), "volcano-controller": ("vc-controller-manager",)},
        ("docker.io/volcanosh/vc-scheduler:{}", "docker.io/volcanosh/vc-controller-manager:{}"),
        "https://raw.githubusercontent.com/volcano-sh/volcano/{}/installer/volcano-development.yaml",
        ("podgroups.scheduling.volcano.sh", "v1beta1"),
    ),
}


class Addon(msgspec.Struct, kw_only=True):
    # By component: the version, and for a build that was brought along its digest too.
    versions: dict[str, str]
    objects: list[Json]
    # It has a program named after each component.
    folder: str = ""
    # It came from the project's own module or images.
    official: bool = False

    def of_kind(self, *kinds: str) -> list[Json]:
        return [each for each in self.objects if each["kind"] in kinds]


def terse(schema: Any) -> Any:
    """A CRD without its documentation, which is most of its size and costs the API server seconds."""
    if isinstance(schema, dict):
        return {key: terse(each) for key, each in schema.items() if key != "description" or not isinstance(each, str)}
    return [terse(each) for each in schema] if isinstance(schema, list) else schema


def _folder(name: str, version: str) -> Path:
    return cache_dir() / f"{name}-{version}"


def installed(name: str, version: str) -> Addon | None:
    folder = _folder(name, version)
    try:
        addon = msgspec.json.decode((folder / _RECORD).read_bytes(), type=Addon)
    except (OSError, msgspec.DecodeError):
        return None
    addon.folder = str(folder)
    return addon if all((folder / component).exists() for component in RELEASES[name].programs) else None


async def addon_for(scheduler: str, settings: LabSettings, say: Say) -> Addon | None:
    """What the scheduler adds to Kubernetes, if anything. Kueue is built if it is missing."""
    if scheduler not in RELEASES:
        return None
    version = getattr(settings, scheduler)
    if scheduler == "kueue" and not installed(scheduler, version):
        await _build_kueue(version, say)
    if addon := installed(scheduler, version):
        return addon
    option = "" if version == getattr(LabSettings(), scheduler) else f" --version {version}"
    raise ToolError(f"Volcano {version} is not installed", f"Run `stormgpu lab install volcano{option}`.")


async def _build_kueue(version: str, say: Say) -> None:
    require_linux()
    async with workshop(_folder("kueue", version), say) as scratch:
        if installed("kueue", version):
            return
        made = scratch / "made"
        module = await sources.go_module("sigs.k8s.io/kueue", version, scratch, say)
        files = sorted(module.glob("config/components/crd/bases/*.yaml"))
        files += module.glob("config/components/webhook/manifests.yaml")
        text = "\n---\n".join(file.read_text(encoding="utf-8") for file in files)
        objects = _definitions("kueue", text, f"Kueue {version}")
        say(f"Building Kueue {version} from its Go module. This takes about 5 minutes on 2 cores, once")
        await sources.go_install("sigs.k8s.io/kueue/cmd/kueue", version, made, scratch, say)
        _finish(Addon(versions={"kueue": version}, objects=objects, official=True), made, _folder("kueue", version))


async def install(
    name: str, version: str, folder: Path | None, images: Sequence[str], manifest: str | None, say: Say
) -> Path:
    """Replaces whatever is installed under that version, but only once all of the new one is at hand."""
    require_linux()
    release, target = RELEASES[name], _folder(name, version)
    official = not folder and all(_mirrors(image, release, version) for image in images)
    if not official:
        _check_own_name(name, version, from_source=bool(folder))
    manifest = manifest or release.manifest.format(version)
    async with workshop(target, say) as scratch:
        objects = _definitions(name, await sources.read_manifest(manifest, say), manifest)
        made, found = scratch / "made", folder or scratch / "unpacked"
        made.mkdir()
        images = [] if folder else images or [image.format(version) for image in release.images]
        for image in images:
            await sources.unpack(image, [each for names in release.programs.values() for each in names], found, say)
        versions = {}
        for component, names in release.programs.items():
            if not (program := next((found / each for each in names if (found / each).is_file()), None)):
                raise InputError(
                    f"found no program {' or '.join(names)} in {folder or ', '.join(images)}",
                    "Give --from a folder with every program, or --image once for each image.",
                )
            Path(shutil.copyfile(program, made / component)).chmod(0o755)
            with program.open("rb") as file:
                versions[component] = f"{version} (sha256:{hashlib.file_digest(file, 'sha256').hexdigest()[:12]})"
        _finish(Addon(versions=versions, objects=objects, official=official), made, target)
    return target


def _mirrors(image: str, release: _Release, version: str) -> bool:
    """It is an official image, or a copy of one under the same path in another registry."""
    return any(image.partition("/")[2].endswith(each.format(version).partition("/")[2]) for each in release.images)


def _check_own_name(name: str, version: str, *, from_source: bool) -> None:
    """stormgpu cannot build Volcano, so a user's build of a release may stand in while no official one is there."""
    present = installed(name, version)
    stand_in = name == "volcano" and from_source and not (present and present.official)
    if re.fullmatch(r"v\d+\.\d+\.\d+", version) and not stand_in:
        raise InputError(
            f"{version} is the name of an official release, which every profile would then take this build for",
            f"Name it with --version {version}-mine, and run it with --set lab.{name}={version}-mine.",
        )


def _finish(addon: Addon, made: Path, target: Path) -> None:
    (made / _RECORD).write_bytes(msgspec.json.encode(addon))
    publish(made, target)


def _definitions(name: str, text: str, origin: str) -> list[Json]:
    objects = [each for each in sources.parse_objects(text, origin) if each.get("kind") in _KEPT_KINDS]
    wanted, version = RELEASES[name].needs
    try:
        served = [v["name"] for each in objects if each["metadata"]["name"] == wanted for v in each["spec"]["versions"]]
    except (KeyError, TypeError):
        served = []
    if version not in served:
        newer = " Kueue has it from v0.15 on." if name == "kueue" else ""
        raise InputError(f"{origin} does not define {wanted} {version}", f"Use a release manifest of {name}.{newer}")
    if name == "kueue" and not any(each["kind"] == "MutatingWebhookConfiguration" for each in objects):
        raise InputError(f"{origin} has no webhook configurations", "Use the release's whole manifests.yaml.")
    return objects
