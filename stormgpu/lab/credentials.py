"""A lab's certificates and kubeconfigs. They are made for it and go with it."""

from pathlib import Path

import msgspec
import trustme

from stormgpu.kube.endpoint import Address, Endpoint

LOOPBACK = "127.0.0.1"
CONTEXT = "stormgpu-lab"


class Authority:
    """A certificate authority whose own key is never written down."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._name = name
        self._ca = trustme.CA(organization_name="stormgpu", organization_unit_name=name)
        self.file = str(folder / f"{name}-ca.pem")
        self._ca.cert_pem.write_to_path(self.file)

    def identity(self, user: str, *hosts: str) -> str:
        """A file with the certificate and key of an administrator, who may also serve on loopback."""
        path = self._folder / f"{self._name}-{user}.pem"
        if not path.exists():
            names = LOOPBACK, "localhost", *hosts
            leaf = self._ca.issue_cert(*names, common_name=user, organization_name="system:masters")
            path.touch(mode=0o600)
            leaf.private_key_and_cert_chain_pem.write_to_path(str(path))
        return str(path)

    def endpoint(self, user: str, addresses: list[Address]) -> Endpoint:
        return Endpoint(addresses=tuple(addresses), ca_file=self.file, identity_file=self.identity(user))

    def kubeconfig(self, user: str, address: Address) -> str:
        identity = self.identity(user)
        server = {"server": f"https://{address[0]}:{address[1]}", "certificate-authority": self.file}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": CONTEXT, "cluster": server}],
            "users": [{"name": user, "user": {"client-certificate": identity, "client-key": identity}}],
            "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": user}}],
            "current-context": CONTEXT,
        }
        path = self._folder / f"{user}.kubeconfig"
        path.write_bytes(msgspec.yaml.encode(config))
        return str(path)
