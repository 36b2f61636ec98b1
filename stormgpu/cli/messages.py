"""What goes to standard error."""

import click

from stormgpu.errors import StormError


def say(text: str) -> None:
    click.echo(text, err=True)


def complain(error: StormError) -> None:
    from stormgpu.report.values import printable

    say(f"{click.style('Error:', fg='red', bold=True)} {printable(str(error))}")
    if error.hint:
        say(error.hint)
