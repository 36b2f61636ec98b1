"""Which proxy leads to a server, by the rules of kubectl."""

import contextlib
import ipaddress
import re
import urllib.request
from urllib.parse import urlsplit

_PORTS = {"http": 80, "socks5": 1080}


def with_port(proxy: str) -> str:
    """Raises ValueError for one that we cannot use."""
    url = urlsplit(proxy)
    if url.scheme not in _PORTS or not url.hostname:
        raise ValueError
    return proxy if url.port else f"{url.scheme}://{url.netloc.rstrip(':')}:{_PORTS[url.scheme]}"


def ambient(scheme: str, host: str, port: int) -> str | None:
    """From HTTPS_PROXY and NO_PROXY."""
    proxies = urllib.request.getproxies_environment()
    exceptions = ["127.0.0.0/8", "::1", *proxies.get("no", "").lower().split(",")]
    if host == "localhost" or scheme not in proxies or any(_covers(each.strip(), host, port) for each in exceptions):
        return None
    return proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"


def _covers(exception: str, host: str, port: int) -> bool:
    if ported := re.fullmatch(r"(?:\[(.+)\]|([^:]+)):([0-9]+)", exception):
        return ported[3] == str(port) and _covers(ported[1] or ported[2], host, port)
    with contextlib.suppress(ValueError):
        network = ipaddress.ip_network(exception, strict=False)
        return ipaddress.ip_address(host) in network
    if exception.startswith((".", "*.")):
        return host.endswith(exception.lstrip("*"))
    return exception in ("*", host) or (bool(exception) and host.endswith(f".{exception}"))
