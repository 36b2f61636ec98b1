"""The entry point. Commands import what they need when they run, so that `--help` is quick."""

import os
import sys
import traceback

import click

from stormgpu.cli import exits
from stormgpu.cli.clean import clean
from stormgpu.cli.cluster import rbac
from stormgpu.cli.hunt import hunt
from stormgpu.cli.init import init
from stormgpu.cli.judging import check
from stormgpu.cli.lab import lab
from stormgpu.cli.messages import complain, say
from stormgpu.cli.plan import list_shipped, plan, schema
from stormgpu.cli.postmortem import compare, explain, report
from stormgpu.cli.rate import rate
from stormgpu.cli.run import run
from stormgpu.cli.shards import worker
from stormgpu.cli.sql import export, sql
from stormgpu.cli.suite import suite
from stormgpu.cli.sweep import sweep
from stormgpu.cli.watching import agent, record
from stormgpu.errors import InputError, StormError, ToolError, first_cause


@click.group(
    commands=[
        init,
        run,
        sweep,
        suite,
        rate,
        hunt,
        worker,
        plan,
        check,
        sql,
        explain,
        report,
        compare,
        export,
        record,
        agent,
        clean,
        rbac,
        lab,
        list_shipped,
        schema,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="stormgpu")
def cli() -> None:
    """Floods a Kubernetes GPU scheduler, breaks things, and judges whether it kept its promises.

    Exit codes: 0 pass, 1 a check failed, 2 bad input, 3 inconclusive, 4 cluster or tool error, 130 interrupted.
    """


def _dispatch() -> int:
    try:
        # Not cli.main(), which answers a closed pipe with exit code 1: here that means a failed check.
        with cli.make_context("stormgpu", sys.argv[1:]) as context:
            code = cli.invoke(context) or exits.PASS
        sys.stdout.flush()
        return int(code)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.Abort:
        return exits.INTERRUPTED
    except click.ClickException as error:
        error.show()
        return exits.BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return exits.BROKEN_PIPE
    except BaseException as error:
        cause = first_cause(error)
        # DuckDB turns a Ctrl-C in mid-query into an error of its own.
        if isinstance(cause, KeyboardInterrupt) or repr(cause) == "RuntimeError('Query interrupted')":
            return exits.INTERRUPTED
        if isinstance(cause, OSError):
            cause = ToolError(str(cause))
        if isinstance(cause, StormError):
            complain(cause)
            return exits.BAD_INPUT if isinstance(cause, InputError) else exits.TOOL_ERROR
        say(f"{traceback.format_exc()}\nThis is a bug in stormgpu.")
        return exits.TOOL_ERROR


def main() -> None:
    sys.exit(_dispatch())
