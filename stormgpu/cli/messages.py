"""What goes to standard error."""

import click

from stormgpu.errors import StormError
from stormgpu.spec.printable import printable


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def complain(error: StormError) -> None:
    click.secho("Error: ", fg="red", bold=True, err=True, nl=False)
    say("\n".join(filter(None, (str(error), error.hint))))
