"""verdict.json, junit.xml and report.html."""

from pathlib import Path
from xml.etree import ElementTree

import msgspec

from stormgpu.judge.result import Result
from stormgpu.report import values
from stormgpu.rundir.directory import replace_file
from stormgpu.spec.printable import printable

to_json = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode


def write(folder: Path, result: Result, page: bytes) -> None:
    replace_file(folder / "verdict.json", msgspec.json.format(to_json(result)) + b"\n")
    replace_file(folder / "junit.xml", junit(result))
    replace_file(folder / "report.html", page)


def junit(result: Result) -> bytes:
    """An inconclusive check is an error, not a skip, because CI systems show a skip as green."""
    verdicts = [check.verdict for check in result.checks]
    name = printable(f"stormgpu.{result.profile}.{result.scheduler}")
    counts = {"tests": len(verdicts), "failures": verdicts.count("fail"), "errors": verdicts.count("inconclusive")}
    root = ElementTree.Element("testsuites")
    took_s = result.duration_s if result.real_s is None else result.real_s
    attributes = {key: str(value) for key, value in {"name": name, "time": took_s, **counts}.items()}
    suite = ElementTree.SubElement(root, "testsuite", attributes)
    properties = ElementTree.SubElement(suite, "properties")
    for key in ("run", "seed", "ended", "simulated_nodes", "duration_s", "real_s"):
        ElementTree.SubElement(properties, "property", name=key, value=values.cell(getattr(result, key)))
    for check in result.checks:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=printable(check.id))
        figures = (
            f"{values.title(check)}: {values.measured(check)}, limit {values.limit(check)}, {check.examined} examined"
        )
        if check.verdict != "pass":
            tag = "failure" if check.verdict == "fail" else "error"
            problem = ElementTree.SubElement(case, tag, type=check.verdict, message=printable(check.reason))
            problem.text = printable("\n".join(to_json(row).decode() for row in check.rows))
        ElementTree.SubElement(case, "system-out").text = printable("\n".join([figures, *values.set_aside(check)]))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
