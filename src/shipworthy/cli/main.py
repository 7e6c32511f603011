"""The entry point. Whatever goes wrong, it ends in one message and a non-zero exit code."""

import errno
import gc
import os
import sys
import threading
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from shipworthy import __version__
from shipworthy.cli import console
from shipworthy.cli.options import PlainCommand
from shipworthy.cli.supervisor import Supervisor
from shipworthy.core.errors import EXIT_NO_EVIDENCE, EXIT_USAGE, InputError, Unavailable
from shipworthy.workflows.signals import on_stop

MODULES = {
    "start": ("init",),
    "lint": ("lint",),
    "plan": ("plan", "schema"),
    "gate": ("run", "decide", "show"),
    "report": ("report",),
    "diff": ("diff",),
    "baseline": ("baseline",),
    "calibrate": ("calibrate",),
    "labels": ("labels",),
    "flakes": ("diagnose", "quarantine"),
    "signoff": ("override", "approve", "revoke", "verify"),
    "history": ("status", "history"),
    "contracts": ("contracts",),
    "intake": ("intake", "import"),
}
"""Each module of this package that has an `app`, with its commands, in the order of the help."""

EXIT_INTERRUPTED = 130

_FIXES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), " Make room and try again."),
    **dict.fromkeys((errno.EROFS, errno.EACCES), " Shipworthy needs to read and write there."),
}


def main() -> None:
    # A large run makes millions of records and no cycles; the default would rescan them often.
    gc.set_threshold(200_000, 20, 100)
    console.reopen_closed()
    supervisor = Supervisor()
    with on_stop(_interrupt):
        try:
            supervisor.start()
            code = _exit_code()
        except KeyboardInterrupt:
            code = EXIT_INTERRUPTED
        if code == EXIT_INTERRUPTED:
            console.err("Interrupted, so there is no verdict. --resume continues a run.")
        supervisor.hand_over(code)
    gc.freeze()
    # The application's own threads and exit handlers get a moment, but cannot hold CI up.
    deadline = threading.Timer(2, os._exit, [code])
    deadline.daemon = True
    deadline.start()
    sys.exit(code)


def build(modules: Iterable[str] = MODULES) -> typer.Typer:
    app = typer.Typer(
        name="shipworthy",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for module in modules:
        app.add_typer(import_module(f"{__package__}.{module}").app)
    _with_plain_help(app)
    return app


def _with_plain_help(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.cls = PlainCommand
    for group in app.registered_groups:
        if group.typer_instance:
            _with_plain_help(group.typer_instance)


def _version(asked: bool) -> None:
    if asked:
        console.out(f"shipworthy {__version__}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """A release gate for LLM applications: contract in, verdict out.

    Exit codes: 0 pass or warn, 1 block, 2 bad input, 3 review, 4 evidence is missing.
    """


def _exit_code() -> int:
    # Building only the command that was asked for keeps start-up short.
    asked = [module for module, commands in MODULES.items() if set(sys.argv[1:2]) & set(commands)]
    try:
        build(asked or MODULES)(prog_name="shipworthy")
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else EXIT_NO_EVIDENCE
    except InputError as error:
        console.err("\n".join(f"error: {problem}" for problem in error.problems))
        return EXIT_USAGE
    except Unavailable as outage:
        console.err(f"error: {outage.advice or outage.reason}")
    except MemoryError:
        console.err("error: out of memory, so there is no verdict. --shard splits a run.")
    except OSError as error:
        cause = f"{error.filename or 'a file'}: {error.strerror or type(error).__name__}"
        console.err(f"error: {cause}, so there is no verdict.{_FIXES.get(error.errno or 0, '')}")
    except Exception as error:
        console.err(_crash(error))
    return EXIT_NO_EVIDENCE


def _interrupt() -> None:
    raise KeyboardInterrupt


def _crash(error: Exception) -> str:
    """Where it happened, without the message, which may quote a prompt or an answer."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = "".join(f"\n  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
    kind = type(error).__name__
    return f"Shipworthy crashed ({kind}), so there is no verdict. Report this:{places}"
