import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.kube.calls import Call, call_of


def field(number, content):
    size, length = len(content), b""
    while size > 0x7F:
        size, length = size >> 7, length + bytes([size & 0x7F | 0x80])
    return bytes([number << 3 | 2]) + length + bytes([size]) + content


@pytest.mark.parametrize(
    ("method", "target", "call"),
    [
        ("POST", "/api/v1/namespaces/a/pods/p/binding", Call("create", "pods", "binding", "p")),
        (
            "PATCH",
            "/apis/g.io/v1/namespaces/a/workloads/w/status?force=true",
            Call("patch", "workloads", "status", "w"),
        ),
        ("PUT", "/api/v1/namespaces/a/finalize", Call("update", "namespaces", "finalize", "a")),
        ("GET", "/api/v1/namespaces/a", Call("get", "namespaces", "", "a")),
        ("DELETE", "/api/v1/nodes/a%3Ab", Call("delete", "nodes", "", "a:b")),
        ("GET", "/api/v1/pods?limit=500", Call("list", "pods")),
        ("GET", "/api/v1/pods?watch=true&resourceVersion=7", Call("watch", "pods", resumes=True)),
        ("GET", "/api/v1/pods?watch=true&sendInitialEvents=true", Call("watch", "pods")),
        ("GET", "/version", Call("list")),
    ],
)
def test_a_path_says_what_is_asked(method, target, call):
    assert call_of(method, target, b"") == call


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (b'{"metadata": {"name": "a"}}', "a"),
        (b'{"metadata": {"generateName": "a-"}}', "a-"),
        (
            b"k8s\0" + field(1, b"type") + field(2, field(1, field(1, b"") + field(2, b"a-")) + field(2, b"x" * 300)),
            "a-",
        ),
        (b"k8s\0" + field(1, b"t" * 200) + field(2, field(1, field(1, b"a" * 130))), "a" * 130),
    ],
)
def test_a_create_names_its_object_in_the_body(body, name):
    assert call_of("POST", "/api/v1/namespaces/a/pods", body).name == name


@settings(derandomize=True, deadline=None)
@given(st.text(), st.sampled_from([b"", b"k8s\0", b"k8s\0\x12"]), st.binary())
def test_no_request_is_too_odd_to_classify(target, start, body):
    assert call_of("POST", target, start + body).verb == "create"
