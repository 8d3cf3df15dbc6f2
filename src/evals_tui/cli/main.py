"""The entry point: parse the arguments, and only then import what the command needs."""

import atexit
import gc
import os
import sys

from evals_tui.cli import exit_codes
from evals_tui.cli.earlier_output import discard_earlier_reports
from evals_tui.cli.parser import parse_arguments
from evals_tui.errors import EvalsError, cause_of

_SIGINT, _SIGPIPE = 2, 13


def main(argv: list[str] | None = None) -> int:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed by whoever started this process.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        if reconfigure := getattr(getattr(sys, name), "reconfigure", None):
            reconfigure(errors="backslashreplace")
    # Records are many, small and free of cycles, so frequent collections would only cost time.
    gc.set_threshold(50_000, 20, 100)
    # So would those that Python makes on its way out. Whatever is saved has been written by then.
    atexit.register(gc.freeze)
    try:
        argv = sys.argv[1:] if argv is None else argv
        # It comes first, so that no old READY is left if the run is killed at once or its flags are wrong.
        if argv[:1] in (["run"], ["report"]) and not {"-h", "--help"} & set(argv):
            discard_earlier_reports(argv)
        arguments = parse_arguments(argv)
        code: int = arguments.handler(arguments) or exit_codes.OK
        sys.stdout.flush()
    except KeyboardInterrupt:
        return exit_codes.SIGNALLED + _SIGINT
    except BrokenPipeError:
        _discard_stdout()
        return exit_codes.SIGNALLED + _SIGPIPE
    except EvalsError as error:
        return _fail(str(error))
    except OSError as error:
        _discard_stdout()
        return _fail(f"{error.filename or 'the output'}: {cause_of(error)}")
    except MemoryError:
        return _fail("out of memory; the input is too large for what this process may use")
    return code


def _discard_stdout() -> None:
    """Python would otherwise try to flush stdout again on its way out, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _fail(message: str) -> int:
    from evals_tui.cli.console import complain

    complain(message)
    return exit_codes.BAD_INPUT
