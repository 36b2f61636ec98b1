"""What goes to standard error."""

import click

from stormgpu.errors import StormError


def say(text: str) -> None:
    from stormgpu.report.values import printable

    click.echo(printable(text), err=True)


def complain(error: StormError) -> None:
    click.secho("Error: ", fg="red", bold=True, err=True, nl=False)
    say("\n".join(filter(None, (str(error), error.hint))))
