"""The `run`, `report` and `describe` commands. Each step imports what it needs, so that a refusal comes quickly."""

import json
import logging
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from engine.findings import Finding, Refusal, Weight, refusal, refuse_if_blocked
from engine.run.progress import Progress, RunFailed
from engine.wording import counted, quoted

if TYPE_CHECKING:
    from engine.cohort.cohort import Cohort
    from engine.results import Results
    from engine.study.study import Study

FAILED, REFUSED, INTERRUPTED = 1, 2, 130
MOST_WARNINGS_SHOWN = 8

logger = logging.getLogger(__name__)


def perform(options: Namespace) -> int:
    """Returns the exit status."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("engine").setLevel(logging.INFO if options.verbose else logging.WARNING)
    resumes = options.command == "run" and not options.no_resume
    again = " The same command takes up a long run where it left off." if resumes else ""
    try:
        {"run": _run, "report": _report, "describe": _describe}[options.command](options)
    except Refusal as refused:
        _say(f"Lacuna cannot use {options.file}:", *(f"- {finding}" for finding in refused.findings))
        return REFUSED
    except KeyboardInterrupt:
        _say("Stopped." + again)
        return INTERRUPTED
    except Exception as error:
        logger.info("Details:", exc_info=True)
        _say(_failure_text(error) + (again if isinstance(error, OSError) else ""))
        return FAILED
    return 0


def _failure_text(error: Exception) -> str:
    if isinstance(error, RunFailed):
        return str(error)
    if isinstance(error, OSError):
        place = f" {quoted(error.filename2 or error.filename)}" if error.filename else " its results"
        return f"Lacuna could not write{place}: {error.strerror or error}."
    return f"Lacuna met an error of its own ({type(error).__name__}: {error}). Add --verbose for details to report."


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def _describe(options: Namespace) -> None:
    from engine.cohort.describe import describe_file

    print(json.dumps(describe_file(options.file), indent=2))


def _run(options: Namespace) -> None:
    from engine.study.file import read_study

    study = read_study(options.file)
    refuse_if_blocked(_check_requests(study, options))

    from engine.cohort.cohort import open_cohort
    from engine.output_folder import check_folder
    from engine.run.runner import run_study

    check_folder(options.out, [options.file, *study.data.paths])
    cohort = open_cohort(study)
    with ExitStack() as signals, ExitStack() as bar:
        # A job scheduler's request to stop ends the run as tidily as Ctrl+C.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        signals.callback(signal.signal, signal.SIGTERM, before)

        def save(results: "Results") -> None:
            bar.close()
            _write(results, cohort, options)

        results = run_study(
            study,
            cohort,
            workers=options.workers,
            progress=bar.enter_context(_progress_bar()),
            scheduler=options.scheduler,
            resume=not options.no_resume,
            abilities=options.abilities,
            save=save,
        )
    _conclude(results, options.out)


def _report(options: Namespace) -> None:
    from engine.output_folder import OUTPUTS, REPORTED, SAVED_RESULTS, check_folder
    from engine.report.build import build_report
    from engine.report.export import FORMATS, export
    from engine.run.archive import load_results

    results, folder = load_results(options.file), options.out
    # In the folder of these very results, they and the data of each person stay where they are.
    at_home = (folder / SAVED_RESULTS).exists() and (folder / SAVED_RESULTS).samefile(options.file)
    outputs = REPORTED if at_home else OUTPUTS
    check_folder(folder, [options.file, *results.study.data.paths], outputs)
    report = build_report(results)
    _make_room(results, folder, ["report.*", "figures/*"], outputs)
    export(results, report, folder, FORMATS)
    _conclude(results, folder)


def _make_room(results: "Results", folder: Path, beside_tables: list[str], outputs: tuple[str, ...]) -> None:
    from engine.output_folder import make_room
    from engine.report.writers.tables_csv import table_files

    coming = [path.name for path in table_files(results, folder)] + beside_tables
    if earlier := make_room(folder, coming, outputs):
        _say(f"What was there before has been moved to {earlier}")


def _check_requests(study: "Study", options: Namespace) -> Iterator[Finding]:
    imputes = any(method.imputes for method in study.methods)
    if options.imputed_data and not (imputes and study.observed):
        message = "--imputed-data needs a study that imputes the observed data, with no amputation or synthesis."
        yield refusal("no-imputed-data", message, remedy="Leave the option out.")
    if options.abilities and study.task != "screening":
        message = "--abilities needs a test for item bias on the observed data, with no amputation."
        yield refusal("no-abilities", message, remedy="Leave the option out.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(total=1, bar_format="{percentage:3.0f}%|{bar:20}| {desc}", leave=False, dynamic_ncols=True) as bar:

        def show(progress: Progress) -> None:
            left = "" if progress.seconds_left is None else f"{tqdm.format_interval(progress.seconds_left)} left | "
            bar.n = progress.fraction
            bar.set_description_str(left + progress.doing)

        yield show


def _write(results: "Results", cohort: "Cohort", options: Namespace) -> None:
    """What took longest to make is written first, so that a failure in the report does not lose it."""
    from engine.output_folder import OUTPUTS, PEOPLE, SAVED_RESULTS
    from engine.report.writers.tables_csv import write_tables

    folder: Path = options.out
    coming = [] if options.tables_only else [SAVED_RESULTS, "report.*", "figures/*"]
    coming += [f"{PEOPLE}/*"] if options.imputed_data or options.abilities else []
    _make_room(results, folder, coming, OUTPUTS)
    write_tables(results, folder)
    if options.imputed_data or options.abilities:
        _write_people(results, cohort, options, folder / PEOPLE)
    if not options.tables_only:
        from engine.report.build import build_report
        from engine.report.export import FORMATS, export
        from engine.run.archive import save_results

        save_results(results, folder / SAVED_RESULTS)
        export(results, build_report(results), folder, [name for name in FORMATS if name != "csv"])


def _write_people(results: "Results", cohort: "Cohort", options: Namespace, folder: Path) -> None:
    from engine.report.datasets.export import LAYOUTS, write_abilities, write_imputed
    from engine.report.safe_text import file_name

    folder.mkdir(exist_ok=True)
    try:
        if options.abilities:
            write_abilities(results, cohort, folder / "abilities.csv")
        for number, (group, method) in enumerate(results.people.imputations if options.imputed_data else (), 1):
            name = file_name(f"imputed {number} {method} {group}".strip()) + LAYOUTS[options.imputed_data].suffix
            write_imputed(results, cohort, method, options.imputed_data, folder / name, group)
    except Refusal as refused:
        raise RunFailed(f"The tables were written, but not the data of each person. {refused}") from refused


def _conclude(results: "Results", folder: Path) -> None:
    notes, estimates = results.tables["notes"].drop_duplicates("message"), results.tables["estimates"]
    warnings = notes["message"][notes["weight"] == Weight.WARNING].tolist()
    lines = [f"Warning: {message}" for message in warnings[:MOST_WARNINGS_SHOWN]]
    if failed := int(estimates["estimate"].isna().sum()):
        lines.append(f"{failed:,} of {counted(len(estimates), 'estimate')} could not be made; failures.csv says why.")
    if more := len(notes) - min(len(warnings), MOST_WARNINGS_SHOWN):
        lines.append(f"See notes.csv for {counted(more, 'further note' if warnings else 'note')}.")
    _say(*lines, f"The results are in {folder}")
