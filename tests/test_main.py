import errno
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from engine.output_folder import make_room
from engine.run.archive import load_results
from main import main
from tests.run.studies import AT_RANDOM, NARROW, NONE, OTHER, WIDE, battery_study, cohort_study

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.run.runner.default_folder", lambda: tmp_path / "cache")


def lacuna(study, out, *options):
    return main(["run", str(study), "--out", str(out), "--workers", "1", *options])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def loaded_by(*arguments):
    script = "import sys, main\ntry: main.main(sys.argv[1:])\nfinally: print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_help_loads_nothing_heavy():
    assert not {"numpy", "pydantic", "PySide6"} & loaded_by("--help")


def test_tables_only_writes_and_loads_nothing_else(tmp_path):
    modules = loaded_by("run", cohort_study(tmp_path), "--out", tmp_path / "out", "--tables-only", "--no-resume")
    assert not {"PySide6", "matplotlib", "reportlab", "distributed", "scipy.stats", "scipy.optimize"} & modules
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".csv"}
    header = "scenario,rate,method,repetition,group,item,term,estimate,se,df,lower,upper,p,fmi,n"
    assert (tmp_path / "out" / "estimates.csv").read_text(encoding="utf-8-sig").startswith(header)


def test_a_full_run_writes_every_format_and_none_is_left_over_by_the_next(tmp_path):
    study, out = cohort_study(tmp_path, methods=[NONE]), tmp_path / "out"
    assert lacuna(study, out) == 0
    assert {"report.pdf", "report.docx", "report.xlsx", "figures"} <= {path.name for path in out.iterdir()}
    assert len(load_results(out / "results.lacuna").tables["estimates"]) == len(pd.read_csv(out / "estimates.csv"))
    first = contents(out)
    (out / "manuscript.docx").write_text("mine")

    assert lacuna(study, out, "--tables-only") == 0
    [earlier] = out.glob("earlier-*")
    assert contents(earlier) == first
    assert {path.name for path in out.iterdir() if path.suffix != ".csv"} == {"manuscript.docx", earlier.name}


def test_report_writes_it_all_again_without_the_data_and_leaves_its_input_alone(tmp_path):
    out, saved = tmp_path / "out", tmp_path / "out" / "results.lacuna"
    assert lacuna(cohort_study(tmp_path, methods=[NONE]), out) == 0
    (tmp_path / "cohort.csv").unlink()
    first = contents(out)

    assert main(["report", str(saved), "--out", str(out)]) == 0
    [earlier] = out.glob("earlier-*")
    assert contents(earlier) == {name: content for name, content in first.items() if name.suffix != ".lacuna"}
    again = contents(out)
    assert all(again[name] == first[name] for name in first if name.suffix in (".csv", ".lacuna"))
    assert first.keys() <= again.keys()

    before, misnamed = contents(out), saved.rename(out / "truth.csv")
    assert main(["report", str(misnamed), "--out", str(out)]) == 2
    assert misnamed.read_bytes() == first[Path("results.lacuna")] and len(contents(out)) == len(before)


@pytest.mark.parametrize("name", ["study.toml", "gone.lacuna"])
def test_report_refuses_what_is_not_saved_results(tmp_path, capsys, name):
    cohort_study(tmp_path)
    assert main(["report", str(tmp_path / name), "--out", str(tmp_path / "out")]) == 2
    assert name in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_each_set_of_imputations_is_exported_under_its_analysis(tmp_path):
    study, out = cohort_study(tmp_path, analysis=[NARROW, WIDE, OTHER]), tmp_path / "out"
    assert lacuna(study, out, "--tables-only", "--imputed-data", "stata") == 0
    wide, other = sorted((out / "personal-data").iterdir())
    assert "model" in wide.name.casefold() and "other" in other.name.casefold()
    assert pd.read_stata(wide).query("imputation > 0")["x1"].notna().all()
    assert pd.read_stata(other).query("imputation > 0")["x1"].isna().any()


def test_among_other_files_only_those_in_the_way_are_moved(tmp_path):
    for name in ("notes.csv", "sites.csv", "report.docx"):
        (tmp_path / name).write_text(name)
    earlier = make_room(tmp_path, ["estimates.csv", "notes.csv"])
    assert contents(earlier) == {Path("notes.csv"): b"notes.csv"}
    assert (tmp_path / "sites.csv").exists() and (tmp_path / "report.docx").exists()


@pytest.mark.parametrize(("file", "named"), [("sites.csv", "sites.csv"), ("personal-data/raw/cohort.csv", "raw")])
def test_results_never_take_the_place_of_the_data(tmp_path, capsys, file, named):
    study = cohort_study(tmp_path, data={"file": file})
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "cohort.csv").rename(tmp_path / file)
    before = contents(tmp_path)
    assert lacuna(study, tmp_path) == 2
    assert named in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("settings", "options", "named"),
    [
        ({"repetitons": 2}, [], "repetitons"),
        ({"data": {"file": "gone.csv"}}, [], "gone.csv"),
        ({"imputation": {"auxiliary": ["incom"]}}, [], "incom"),
        ({"amputations": [AT_RANDOM | {"rates": [30]}]}, [], "0.3"),
        ({}, ["--abilities"], "--abilities"),
        ({"methods": [NONE]}, ["--imputed-data", "r"], "--imputed-data"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(tmp_path, capsys, settings, options, named):
    assert lacuna(cohort_study(tmp_path, **settings), tmp_path / "out", *options) == 2
    assert named in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_file_cannot_be_the_output_folder(tmp_path, capsys):
    assert lacuna(cohort_study(tmp_path), tmp_path / "cohort.csv" / "out") == 2
    assert "not a folder" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 1, "No space left"),
        (TypeError("unforeseen"), 1, "--verbose"),
        (KeyboardInterrupt(), 130, "Stopped"),
    ],
)
def test_a_failure_gives_a_message_and_no_traceback(tmp_path, capsys, monkeypatch, error, status, said):
    def failing(*_):
        raise error

    monkeypatch.setattr("engine.report.writers.tables_csv.write_tables", failing)
    assert lacuna(cohort_study(tmp_path), tmp_path / "out") == status
    message = capsys.readouterr().err
    assert said in message and "Traceback" not in message


def test_a_full_disk_does_not_cost_a_long_run(tmp_path, capsys, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    study = cohort_study(tmp_path)
    monkeypatch.setattr("engine.run.store.LONG_RUN_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr("engine.report.writers.tables_csv.write_csv", full)
        assert lacuna(study, tmp_path / "out", "--tables-only") == 1
    assert "where it left off" in capsys.readouterr().err
    monkeypatch.setattr("engine.run.pipeline.Pipeline.perform", lambda *_: pytest.fail("a task was done again"))
    assert lacuna(study, tmp_path / "elsewhere", "--tables-only") == 0
    assert not list((tmp_path / "cache").iterdir())


def test_peoples_rows_are_written_only_on_request_and_apart(tmp_path):
    study = battery_study(tmp_path)
    assert lacuna(study, tmp_path / "plain", "--tables-only") == 0
    assert not (tmp_path / "plain" / "personal-data").exists()
    assert lacuna(study, tmp_path / "out", "--tables-only", "--abilities", "--imputed-data", "stata") == 0
    abilities, imputed = sorted((tmp_path / "out" / "personal-data").iterdir())
    assert len(pd.read_csv(abilities)) >= 400
    assert len(pd.read_stata(imputed)) == 400 * (1 + 5)


def test_progress_is_shown_on_a_terminal(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert lacuna(cohort_study(tmp_path), tmp_path / "out", "--tables-only") == 0
    assert "100%" in capsys.readouterr().err


def test_describe_prints_json(tmp_path, capsys):
    cohort_study(tmp_path)
    assert main(["describe", str(tmp_path / "cohort.csv")]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == 300
    assert main(["describe", str(tmp_path / "gone.csv")]) == 2


@pytest.mark.parametrize("arguments", [[], ["study.toml"], ["results.lacuna"]])
def test_without_a_command_the_wizard_opens(monkeypatch, arguments):
    monkeypatch.setitem(sys.modules, "gui.app", SimpleNamespace(launch=lambda path: path))
    assert main(arguments) == (Path(arguments[0]) if arguments else None)


@pytest.mark.parametrize(
    "arguments", [["rnu"], ["run", "study.toml"], ["run", "a.toml", "--out", "b", "--workers", "0"]]
)
def test_a_mistyped_command_is_refused(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
