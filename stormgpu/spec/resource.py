"""A kind of object, as the API serves it."""

from typing import Any, NamedTuple


class Resource(NamedTuple):
    kind: str
    api_version: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = "/apis" if "/" in self.api_version else "/api"
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{root}/{self.api_version}{scope}/{self.plural}{f'/{name}' if name else ''}"

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def typed(self, body: dict[str, Any]) -> dict[str, Any]:
        """Custom resources must name their own type."""
        return {"apiVersion": self.api_version, "kind": self.kind, **body}
