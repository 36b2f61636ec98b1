"""What goes to standard error."""

import click

from stormgpu.errors import StormError


def say(text: str) -> None:
    click.echo(text, err=True)


def complain(error: StormError) -> None:
    say(f"{click.style('Error:', fg='red', bold=True)} {error}")
    if error.hint:
        say(error.hint)
