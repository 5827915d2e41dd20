"""The command line. A command parses, calls and prints; it imports what is heavy inside its body."""

import gc
import io
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from benchsite import __version__
from benchsite.cli.output import say
from benchsite.errors import Exit, UserError, describe_os_error

_COMMANDS = """
    accept build capabilities comment compare demo diff importing init leaderboard listing merge probe prune rescore
    run schema show status store verify
"""
"""Each is a module here, with a function of the same name."""


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="benchsite")
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The settings to use, in place of the nearest benchsite.yaml.",
)
def benchsite(config: Path | None) -> None:
    """Benchmark language models, keep the results in git, and see whether a change is real.

    New here? `benchsite demo` shows the whole job, with no key and no network.
    """


for _name in _COMMANDS.split():
    benchsite.add_command(getattr(import_module(f"benchsite.cli.{_name}"), _name))


def invoke(arguments: Sequence[str]) -> int:
    """Runs a command, and gives its exit code."""
    try:
        if garbled := [
            word for word in arguments if word.encode(errors="replace").decode() != word
        ]:
            raise UserError(f'The argument "{garbled[0]}" is not UTF-8 text. Type it again.')
        return int(benchsite.main(arguments, "benchsite", standalone_mode=False) or Exit.OK)
    except click.ClickException as error:
        error.show()
        return Exit.BAD_INPUT
    except UserError as error:
        say(str(error))
        return Exit.BAD_INPUT
    except OSError as error:
        say(describe_os_error(error))
        return Exit.BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.")
        return Exit.INTERRUPTED


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Results are many small objects with no cycles. At the usual rate, looking for cycles takes a fifth of the time.
    gc.set_threshold(50_000)
    # A CI system cancels a job with SIGTERM. And a shell's background job starts with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if (
        hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    ):  # a closed terminal, not nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    code = invoke(sys.argv[1:])
    gc.freeze()  # or Python would search it all for cycles on the way out
    sys.exit(code)
