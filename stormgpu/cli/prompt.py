"""The interactive prompt of `stormgpu sql`."""

import contextlib
from collections.abc import Callable

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from stormgpu.cli.messages import complain, say
from stormgpu.errors import InputError
from stormgpu.judge.session import Answer, Session
from stormgpu.spec.recipes import recipes
from stormgpu.spec.views import views

_HELP = "End SQL with `;`. Tab completes. .views, .view NAME, .recipes, .recipe NAME [KEY=VALUE...], .quit"
_KEYWORDS = ["SELECT", "FROM", "WHERE", "GROUP BY", "ORDER BY", "JOIN", "USING", "LIMIT", "cluster_at", "jobs_at"]


def _history() -> History:
    with contextlib.suppress(OSError):
        (file := platformdirs.user_state_path("stormgpu", ensure_exists=True) / "sql-history").touch(mode=0o600)
        return FileHistory(file)
    return InMemoryHistory()


def _command(session: Session, words: list[str]) -> Answer:
    match words:
        case [".views"]:
            return ["view", "a row is"], ((name, view.summary) for name, view in sorted(views().items()))
        case [".view", name] if name in views():
            return ["column", "holds"], iter(views()[name].columns.items())
        case [".recipes"]:
            return ["recipe", "question"], ((name, recipe.question) for name, recipe in recipes().items())
        case [".recipe", name, *pairs]:
            return session.recipe(name, {key: value for key, _, value in (pair.partition("=") for pair in pairs)})
    raise InputError(_HELP)


def converse(session: Session, show: Callable[[Answer], None]) -> None:
    columns = sorted({column for view in views().values() for column in view.columns})
    words = [*views(), *columns, *recipes(), *_KEYWORDS]
    completer = WordCompleter(words, ignore_case=True)
    prompt: PromptSession[str] = PromptSession(history=_history(), completer=completer, complete_while_typing=False)
    say(_HELP)
    text = ""
    while True:
        try:
            line = prompt.prompt("...> " if text else "sql> ")
            if not text and line.strip() in (".quit", ".exit"):
                return
            if not text and line.lstrip().startswith("."):
                show(_command(session, line.split()))
            elif (text := f"{text}\n{line}".strip()).endswith(";"):
                query, text = text, ""
                show(session.query(query, "the query"))
        except InputError as error:
            complain(error)
        except (KeyboardInterrupt, RuntimeError):  # DuckDB makes the second of a Ctrl-C in mid-query.
            text = ""
        except EOFError:
            return
