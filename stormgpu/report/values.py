"""How a check and its numbers are put into words."""

import re
from decimal import Decimal

from stormgpu.judge.result import CheckResult
from stormgpu.spec.catalog import catalog
from stormgpu.spec.names import shown
from stormgpu.spec.printable import printable


def cell(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float | Decimal):
        value = float(value)
        return f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 0.001 else f"{value:g}"
    return printable(shown(str(value)))


def inert(text: str) -> str:
    """For Markdown. It also keeps a pull request from taking it for a mention or a link."""
    plain = " ".join(printable(text).split())
    return re.sub(r"[\\`*_\[\]<>|&~#!$]", r"\\\g<0>", plain).replace("@", "@&#8203;").replace("://", ":&#8203;//")


def for_csv(value: object) -> object:
    """A spreadsheet would run some text as a formula, and a terminal would obey other."""
    if not isinstance(value, str):
        return value
    return printable(f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value)


def options(name: str, given: dict[str, str | float]) -> list[str]:
    types = catalog()[name].options if name in catalog() else {}
    return [
        f"{key}={cell(value) if isinstance(value, str) else amount(value, types.get(key, 'number'))}"
        for key, value in given.items()
    ]


def title(check: CheckResult) -> str:
    stat = [check.stat] if check.stat else []
    return " ".join([*(["requires"] * check.premise), check.name, *stat, *options(check.name, check.options)])


def amount(value: float, unit: str) -> str:
    if unit == "share":
        return f"{cell(round(value * 100, 2))}%"
    return cell(value) + {"duration": " s", "rate": "/s", "gpus": " GPU" + "s" * (value != 1)}.get(unit, "")


def measured(check: CheckResult) -> str:
    return "-" if check.measured is None else amount(check.measured, check.unit)


def rounded(check: CheckResult) -> str:
    """Its value, to the digits that two runs might agree on."""
    return amount(round(check.measured or 0, 2 if check.unit == "share" else 1), check.unit)


def limit(check: CheckResult) -> str:
    if check.limit is None:
        return "none"
    bound = amount(check.limit, check.unit)
    return f"{'>=' if check.higher_is_better else '<='} {bound}" if check.stat else bound


def set_aside(check: CheckResult) -> list[str]:
    """A line for each reason for which it excused subjects, or could not judge them."""
    subjects = {(each.status, each.reason): each.subjects[:3] for each in check.set_aside}
    lines = []
    for status, words, tallies in (("unjudged", "not judged", check.unjudged), ("excused", "excused", check.excused)):
        for tally in (each for each in tallies if each.reason != check.reason):
            names = subjects.get((status, tally.reason), [])
            whom = f" ({', '.join(names)}{', ...' * (tally.count > len(names))})" if names else ""
            if whom or not check.reason.endswith(tally.reason):
                lines.append(f"{tally.count:,} {words}: {tally.reason}{whom}")
    return lines
