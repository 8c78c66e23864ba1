"""Lacuna's command line. Every worker process imports this file again, so it loads nothing heavy by itself."""

import argparse
import atexit
import gc
import multiprocessing
import os
import sys
from pathlib import Path

from engine import __version__

BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
COMMANDS = ("run", "report", "describe", "self-test")


def main(arguments: list[str] | None = None) -> int:
    _replace_missing_streams()
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
    multiprocessing.freeze_support()
    _keep_font_cache()
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (len(arguments) == 1 and _names_a_file(arguments[0])):
        from gui.app import launch

        return launch(Path(arguments[0]) if arguments else None)
    options = _parser().parse_args(arguments)
    if options.command == "self-test":
        from gui.self_test import run

        return run()
    # Searching the libraries' objects for garbage, as they load and again at exit, is a sixth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from engine.commands import perform

    return perform(options)


def _replace_missing_streams() -> None:
    """A windowed program starts with none."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115


def _keep_font_cache() -> None:
    """A frozen program keeps Matplotlib's list of fonts, and its settings, apart from any other Python's."""
    if getattr(sys, "frozen", False):
        from platformdirs import user_cache_path

        os.environ["MPLCONFIGDIR"] = str(user_cache_path("Lacuna", appauthor=False) / "matplotlib")


def _names_a_file(argument: str) -> bool:
    """A bare word that is no file is taken for a mistyped command."""
    path = Path(argument)
    return argument not in COMMANDS and not argument.startswith("-") and bool(path.suffix or path.is_file())


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number from 1 up, not “{text}”")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lacuna",
        description="Multiple imputation, item bias and missing-data simulation.",
        epilog="With no command, Lacuna opens its wizard, on a study (.toml) or results (.lacuna) if you name a file.",
    )
    parser.add_argument("--version", action="version", version=f"Lacuna {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run a study, and write its tables and report")
    run.add_argument("file", type=Path, metavar="STUDY.toml")
    run.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write; earlier results are kept")
    run.add_argument("--tables-only", action="store_true", help="write the CSV tables alone")
    run.add_argument("--workers", type=_count, metavar="N", help="cores to use (default: all); results are the same")
    run.add_argument("--scheduler", metavar="ADDRESS", help="send the work, and the data, to this Dask cluster")
    run.add_argument("--no-resume", action="store_true", help="neither use nor keep the work of an unfinished run")
    run.add_argument("--imputed-data", choices=("stata", "spss", "r"), help="also write the imputed data sets")
    run.add_argument("--abilities", action="store_true", help="also write each person's ability score (item bias)")

    report = commands.add_parser("report", help="write the tables and the report again from saved results")
    report.add_argument("file", type=Path, metavar="RESULTS.lacuna")
    report.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write; earlier files are kept")

    describe = commands.add_parser("describe", help="print how a data file is read, as JSON")
    describe.add_argument("file", type=Path, metavar="FILE")

    for command in (run, report, describe):
        command.add_argument("--verbose", action="store_true", help="show the technical details of any failure")

    commands.add_parser("self-test", help="check that this installation works")
    return parser


if __name__ == "__main__":
    sys.exit(main())
