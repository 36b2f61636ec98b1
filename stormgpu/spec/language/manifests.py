"""Kubernetes objects as users keep them: inline, in files, or in the folders of a GitOps repository."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from stormgpu.errors import InputError
from stormgpu.spec import limits
from stormgpu.spec import scalars as s
from stormgpu.spec.document import Origin, Value, parse_documents
from stormgpu.spec.language.raw import typed
from stormgpu.spec.schedulers import kind_of, workload_kinds
from stormgpu.spec.shapes import Cursor, Either, ListOf, Schema, Then
from stormgpu.spec.text import read_text

_SUFFIXES = ".yaml", ".yml", ".json"
_KUSTOMIZATIONS = "kustomization.yaml", "kustomization.yml", "Kustomization"
# What the server that an object was exported from had added to its metadata.
_SERVERS_OWN = "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"
# What a repository holds beside its scheduling: credentials, delivery, monitoring, and calls to the site's services.
_FOREIGN_KINDS = {"Secret", "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}
_FOREIGN_GROUPS = (
    *("argoproj.io", "fluxcd.io", "monitoring.coreos.com"),
    *("cert-manager.io", "external-secrets.io", "bitnami.com"),
)
_FIRST, _LAST = ("CustomResourceDefinition", "Namespace"), ("Pod", "Job", "Deployment", "StatefulSet", "DaemonSet")


class Written(NamedTuple):
    where: str
    # None is something in a folder that is left out.
    body: dict[str, Any] | None
    what: str
    value: Value


def _items(value: Value) -> list[Value]:
    """`kubectl get -o yaml` wraps its objects in a List."""
    items = value.get("items")
    return items.data if items and isinstance(items.data, list) and value.get("kind") else [value]


def _object(at: Cursor, *, in_folder: bool = False) -> Written:
    body, value = typed(at.value), at.value
    if not (isinstance(body, dict) and isinstance(metadata := body.get("metadata"), dict)):
        raise at.mistake("expected a Kubernetes object with apiVersion, kind and metadata.name")
    if "name" not in metadata and isinstance(stem := metadata.get("generateName"), str):
        place = f"{Path(value.source.label).name}:{value.line}"
        metadata["name"] = f"{stem}{zlib.crc32(place.encode()) % 16**5:05x}"
    version, kind, name = identity = body.get("apiVersion"), body.get("kind"), metadata.get("name")
    if not all(part and isinstance(part, str) for part in identity):
        raise at.mistake("expected a Kubernetes object with apiVersion, kind and metadata.name")
    if in_folder and (kind in _FOREIGN_KINDS or str(version).rpartition("/")[0].endswith(_FOREIGN_GROUPS)):
        return Written(at.where, None, f"{kind} {name}", value)
    if kind == "Secret":
        raise at.mistake("a profile gets passed on, so it holds no credentials; create the Secret yourself")
    if not isinstance(metadata.get("namespace") or "", str):
        raise at.mistake("metadata.namespace is a name; put it in quotes if it looks like a number")
    # Here the owners of an exported object are gone, so it would be collected at once.
    for key in (*_SERVERS_OWN, *["ownerReferences"] * ("uid" in metadata)):
        metadata.pop(key, None)
    return Written(at.where, body, f"{kind} {name}", value)


def _documents(file: Path, at: Cursor) -> list[Value]:
    values = parse_documents(read_text(file, limits.PROFILE_BYTES), Origin(str(file), file.parent), at.problems)
    return [item for value in values for item in _items(value)]


def _kustomized(file: Path, at: Cursor) -> Iterator[Path]:
    """What it lists, if it changes none of that."""
    remedy = f"run `kubectl kustomize {file.parent} > site.yaml`, and name that file"
    for document in _documents(file, at):
        for key, value in document.data.items() if isinstance(document.data, dict) else ():
            if key in ("resources", "bases"):
                for each in value.data if isinstance(value.data, list) else ():
                    if not (path := file.parent / str(each.data)).exists():
                        raise InputError(f"{each.place}: there is no {path}; if it is remote, {remedy}")
                    yield path
            elif key not in ("apiVersion", "kind", "metadata") and value.data:
                raise InputError(f"{value.place}: only kustomize can carry out `{key}`; {remedy}")


def _files(path: Path, at: Cursor, seen: set[Path]) -> Iterator[Path]:
    if (path := path.resolve()) in seen:
        return
    seen.add(path)
    if not path.is_dir():
        yield path
        return
    if (path / "Chart.yaml").exists():
        raise InputError(f"{path} is a Helm chart; run `helm template {path} > site.yaml`, and name that file")
    if listing := next((path / name for name in _KUSTOMIZATIONS if (path / name).exists()), None):
        inside = list(_kustomized(listing, at))
    else:
        inside = [each for each in sorted(path.iterdir()) if not each.name.startswith(".")]
        inside = [each for each in inside if each.is_dir() or each.suffix.lower() in _SUFFIXES]
    for each in inside:
        yield from _files(each, at, seen)


def _folder(folder: Path, at: Cursor) -> list[Written]:
    """In the order in which they can be applied."""
    found, first = [], dict[tuple[str, str, object], str]()
    for value in (each for file in _files(folder, at, set()) for each in _documents(file, at)):
        # A profile, a chart's values or a tool's settings may lie among them.
        if not (value.get("metadata") or value.get("spec")):
            found.append(Written(value.place, None, Path(value.source.label).name, value))
            continue
        found.append(each := _object(Cursor(value, at.problems, {}), in_folder=True))
        if body := each.body:
            key = body["apiVersion"].rpartition("/")[0], each.what, body["metadata"].get("namespace")
            if key in first:
                raise InputError(f"{each.where}: {each.what} is also at {first[key]}; name a folder with only one")
            first[key] = each.where
    kinds = [each.body and each.body["kind"] for each in found]
    order = sorted(range(len(found)), key=lambda index: (kinds[index] not in _FIRST, kinds[index] in _LAST))
    return [found[index] for index in order]


def _path(text: str, at: Cursor) -> list[Written]:
    path = Path(text).parent if Path(text).name in _KUSTOMIZATIONS else Path(text)
    try:
        if path.is_dir():
            found = _folder(path, at)
        else:
            found = [_object(Cursor(value, at.problems, {})) for value in _documents(path, at)]
    except (InputError, OSError) as error:
        raise ValueError(str(error)) from None
    if not any(each.body for each in found):
        raise ValueError(f"{text} holds no object")
    return found


def _template(text: str, at: Cursor) -> list[Written]:
    """The job, and then whatever else its file holds."""
    if Path(text).is_dir():
        raise ValueError(f"{text} is a folder; name the file of one job")
    found = _path(text, at)
    jobs = [each for each in found if each.body and (kind := kind_of(each.body)) and kind.runs_in_lab]
    if jobs[1:]:
        raise ValueError(
            f"{text} holds {len(jobs)} jobs; keep one, and give {jobs[1].what} a file and a load of its own"
        )
    if not jobs:
        kinds = ", ".join(dict.fromkeys(each.resource.kind for each in workload_kinds().values() if each.runs_in_lab))
        raise ValueError(f"{found[0].where}: the lab cannot run {found[0].what}; a template is one of: {kinds}")
    return [*jobs, *(each for each in found if each is not jobs[0])]


class _Inline:
    def read(self, at: Cursor) -> list[Written]:
        return [_object(at)]

    def schema(self) -> Schema:
        return {"type": "object", "required": ["apiVersion", "kind", "metadata"]}


_PATH = Then(s.PATH, _path)
_ENTRY = Either(mapping=_Inline(), scalar=_PATH)
_ENTRIES = Then(ListOf(_ENTRY, may_be_empty=True), lambda groups, _: [one for each in groups for one in each])

MANIFESTS = Either(sequence=_ENTRIES, scalar=_PATH)
TEMPLATE = Then(s.PATH, _template)
# For faults, which keep no places.
BODIES = Then(
    Either(mapping=_ENTRY, scalar=_ENTRY, sequence=_ENTRIES),
    lambda found, _: [each.body for each in found if each.body],
)
