import gzip
import re
from dataclasses import replace
from datetime import date, datetime
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pyreadstat
import pytest
import rdata
from rdata.conversion.to_r import ConverterFromPythonToR, build_r_list, build_r_object
from rdata.parser import RObjectType
from rdata.unparser import unparse_file

from engine.cohort import limits
from engine.cohort.cohort import open_cohort
from engine.cohort.readers import stata_spss_sas
from engine.findings import Refusal
from tests.data_files import answered, blocking, contents, finding_of, opened, refusal_of, shown, study_of, written

FRAME = pd.DataFrame({"x": np.arange(300) / 4, "word": ["one", "two", "three"] * 100})
WRITERS = {
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "xpt": pyreadstat.write_xport,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "rds": lambda frame, path: rdata.write_rds(path, frame),
    "RData": lambda frame, path: rdata.write_rda(path, {"cohort": frame}, compression="xz"),
}


def saved(folder, suffix, frame=FRAME, **options):
    path = folder / f"data.{suffix}"
    WRITERS[suffix](frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), object)), path, **options)
    return path


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "data.xlsx")
    return folder / "data.xlsx"


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_table_under_any_name(tmp_path, suffix):
    path = saved(tmp_path, suffix)
    assert contents(opened(path)) == FRAME.to_dict("list")
    cohort = opened(path.rename(tmp_path / "données 数据.csv"))
    assert cohort.rows == 300 and "wrongly named" in finding_of(cohort, "file-misnamed").message


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("share", [0.01, 0.3, 0.7, 0.9])
def test_a_truncated_file_says_so(tmp_path, suffix, share):
    path = saved(tmp_path, suffix)
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * share) | 1])
    assert "cut short" in refusal_of(path).message


@pytest.mark.parametrize("suffix", ["xlsx", "rds", "sav", "dta"])
def test_damage_anywhere_is_survived(tmp_path, suffix):
    path = saved(tmp_path, suffix, FRAME[:10])
    content, rng = path.read_bytes(), np.random.default_rng(1)
    for place in rng.integers(len(content), size=25):
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            cohort = opened(path)
        except Refusal as refused:
            assert path.name in str(refused)
        else:
            assert all(len(column.values) == cohort.rows for column in cohort.values())


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", b"", "is empty"),
        ("a.dta", b"", "is empty"),
        ("a.csv", b"\n ,,\n", "is empty"),
        ("a.csv", b"a,b\n", "no rows"),
        ("a.csv", b"%PDF-1.7 ...", "PDF"),
        ("a.xls", b"<html><table>", "web page"),
        ("a.csv", gzip.compress(b"$FL2@(#) SPSS DATA FILE"), "compressed SPSS"),
        ("a.csv.gz", gzip.compress(b"a,b\n1,2\n")[:-9], "cut short"),
        ("a.csv", bytes(5000), "damaged"),
        ("a.csv", np.random.default_rng(1).bytes(5000), "damaged"),
        ("a.sav", b"\x1c" + bytes(7) + b"ENCRYPTEDSAV" + bytes(40), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_data_is_named(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    assert words in refusal_of(tmp_path / name).message


def test_an_encrypted_workbook_says_so(tmp_path):
    """The least compound file: a header, an allocation table, and a directory that lists the encrypted package."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def words(*values):
        return np.array(values, "<u4").tobytes()

    def entry(name, kind, child):
        text = f"{name}\0".encode("utf-16-le")
        links = words(free, free, child) + bytes(36) + words(end, 0, 0)
        return text.ljust(64, b"\0") + bytes([len(text), 0, kind, 1]) + links

    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + bytes.fromhex("3e000300feff09000600") + bytes(6)
    header += words(0, 1, 1, 0, 4096, end, 0, end, 0, 0, *[free] * 108)
    directory = (entry("Root Entry", 5, 1) + entry("EncryptedPackage", 2, free)).ljust(512, b"\0")
    (tmp_path / "a.xlsx").write_bytes(header + words(0xFFFFFFFD, end, *[free] * 126) + directory)
    assert "password" in refusal_of(tmp_path / "a.xlsx").message


def test_an_absent_file_a_folder_and_an_archive(tmp_path):
    written(tmp_path, "a\n1\n", "cohort.csv")
    assert "Did you mean “cohort.csv”" in refusal_of(tmp_path / "cohrot.csv").message
    assert "folder" in refusal_of(tmp_path).message
    with ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("cohort.csv", "a\n1\n")
    assert "ZIP archive" in refusal_of(tmp_path / "a.xlsx").message


def test_the_limits_allow_a_biobank():
    assert limits.MOST_CELLS > 500_000 * 500 and limits.MOST_BYTES > 500_000 * 500 * 12


@pytest.mark.parametrize("suffix", ["csv", "dta", "sav", "xpt", "xlsx", "rds"])
@pytest.mark.parametrize(("limit", "words"), [("MOST_CELLS", "limit is 100 cells"), ("MOST_BYTES", "GB")])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, suffix, limit, words):
    path = written(tmp_path, FRAME.to_csv()) if suffix == "csv" else saved(tmp_path, suffix)
    monkeypatch.setattr(limits, limit, 100)
    assert words in refusal_of(path).message


def test_a_file_that_would_fill_the_memory_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    monkeypatch.setattr(limits, "_BYTES_A_CELL", 10**7)
    assert "1.0 GB free" in refusal_of(saved(tmp_path, "xlsx")).message


def test_a_far_cell_counts_only_if_it_holds_a_value(tmp_path):
    path = saved(tmp_path, "xlsx")
    book = openpyxl.load_workbook(path)
    book.active["XFD1000000"].number_format = "0.0"
    book.save(path)
    assert contents(opened(path)) == FRAME.to_dict("list")
    book.active["XFD1000000"] = 1
    book.save(path)
    assert "far from the table" in refusal_of(path).message


def test_spss_declared_codes_are_missing_with_labels_and_counts(tmp_path):
    labels = {"x": {98: "Refused", 99: "Not asked"}}
    path = saved(
        tmp_path,
        "sav",
        pd.DataFrame({"x": [2, 4, 98, 99]}),
        missing_ranges={"x": [98, 99]},
        variable_value_labels=labels,
    )
    column = opened(path, {"x": {"kind": "continuous"}})["x"]
    assert np.nanmean(column.values) == 3 and np.isnan(column.values).sum() == 2
    assert column.missing_codes == {"98 (Refused)": 1, "99 (Not asked)": 1}


def test_stata_extended_codes_are_missing_with_labels_and_counts(tmp_path):
    frame = pd.DataFrame({"x": [2, 4, "a", "b"]})
    path = saved(
        tmp_path, "dta", frame, missing_user_values={"x": ["a", "b"]}, variable_value_labels={"x": {"a": "Refused"}}
    )
    column = opened(path, {"x": {"kind": "continuous"}})["x"]
    assert np.nanmean(column.values) == 3 and column.missing_codes == {".a (Refused)": 1, ".b": 1}


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_labels_and_the_order_of_codes_carry_through(tmp_path, suffix):
    frame = pd.DataFrame({"x": [3, 1, 2, 1], "partly": [0, 5, 9, 2]})
    labels = {"x": {1: "low", 2: "medium", 3: "high"}, "partly": {0: "none"}}
    cohort = opened(saved(tmp_path, suffix, frame, variable_value_labels=labels, column_labels=["µmol/L", None]))
    variable = cohort["x"].variable
    assert (variable.kind, variable.levels, variable.codes) == ("nominal", ("low", "medium", "high"), (1, 2, 3))
    assert cohort["x"].labelled and cohort.source.labels == {"x": "µmol/L"} and variable.label == "µmol/L"
    assert cohort["partly"].variable.kind == "continuous"


def test_an_old_stata_file_notes_its_assumed_encoding(tmp_path):
    FRAME.to_stata(tmp_path / "a.dta", version=114, variable_labels={"x": "µmol/L"})
    cohort = opened(tmp_path / "a.dta")
    assert cohort["x"].variable.label == "µmol/L" and "Windows-1252" in finding_of(cohort, "encoding-assumed").message


@pytest.mark.parametrize(
    ("suffix", "shown_as", "stored"),
    [
        ("dta", "%td", 21915),
        ("dta", "%tdDD/NN/CCYY", 21915),
        ("dta", "%tc", 21915 * 86_400_000),
        ("xpt", "DATE9.", 21915),
        ("xpt", "DDMMYYS10.", 21915),
        ("xpt", "DATETIME20.", 21915 * 86_400),
        ("sav", "EDATE10", (date(2020, 1, 1) - date(1582, 10, 14)).days * 86_400),
    ],
)
def test_stored_dates(tmp_path, suffix, shown_as, stored):
    cohort = opened(
        saved(tmp_path, suffix, pd.DataFrame({"x": [stored, np.nan, stored]}), variable_format={"x": shown_as})
    )
    assert shown(cohort["x"]) == ["2020-01-01", None, "2020-01-01"] and cohort.source.cell_text(0, 0) == "2020-01-01"


@pytest.mark.parametrize("suffix", ["dta", "sav", "xpt", "rds"])
def test_in_a_typed_file_na_is_a_word_and_nothing_is_dropped(tmp_path, suffix):
    frame = pd.DataFrame({"region": ["NA", "", "EU"], "blank": np.nan, "zero": [0.0, np.nan, 0.0]})
    expected = {"region": ["NA", None, "EU"], "blank": [None] * 3, "zero": [0, None, 0]}
    assert contents(opened(saved(tmp_path, suffix, frame))) == expected


def test_single_precision_is_read_as_it_was_typed(tmp_path):
    pd.DataFrame({"x": np.float32([25.1, 0.3, 0, 16777216, np.nan])}).to_stata(tmp_path / "a.dta")
    assert shown(opened(tmp_path / "a.dta")["x"]) == [25.1, 0.3, 0, 16777216, None]


@pytest.mark.parametrize("suffix", ["dta", "sav", "zsav", "xpt"])
@pytest.mark.parametrize("cells", [128, 200])
def test_a_long_file_is_read_in_pieces(tmp_path, monkeypatch, suffix, cells):
    monkeypatch.setattr(stata_spss_sas, "_CELLS_AT_ONCE", cells)
    assert contents(opened(saved(tmp_path, suffix))) == FRAME.to_dict("list")


def test_sas_labels_come_from_the_catalogue_beside_the_data(tmp_path, monkeypatch):
    path = saved(tmp_path, "xpt", pd.DataFrame({"x": [2, 1]}), variable_format={"x": "SEXF8."})
    (tmp_path / "formats.sas7bcat").write_bytes(b"broken")
    assert "formats.sas7bcat" in finding_of(opened(path), "catalogue-unread").message
    catalogue = SimpleNamespace(value_labels={"SEXF.": {1.0: "man", 2.0: "woman"}})  # no library writes one
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalogue))
    assert shown(opened(path)["x"]) == ["woman", "man"]


def test_r_factors_keep_their_order_and_their_numbers(tmp_path):
    frame = pd.DataFrame(
        {
            "set": pd.Categorical(["high", "low", "medium"], ["low", "medium", "high"]),
            "alphabetical": pd.Categorical(["high", "low", "medium"]),
            "digits": pd.Categorical(["0", "5", "2"]),
        }
    )
    rdata.write_rds(tmp_path / "a.rds", frame)
    cohort = opened(tmp_path / "a.rds")
    assert cohort["set"].variable.levels == ("low", "medium", "high")
    assert cohort["set"].labelled and not cohort["alphabetical"].labelled
    assert (cohort["digits"].variable.kind, cohort["digits"].variable.codes) == ("nominal", (0, 2, 5))


def test_one_of_several_r_data_frames_must_be_chosen(tmp_path):
    rdata.write_rda(tmp_path / "a.RData", {"n": 3, "first": FRAME[["x"]], "second": FRAME[["x"]][:5]})
    study = study_of(tmp_path / "a.RData")
    cohort = open_cohort(answered(study, finding_of(open_cohort(study), "which-frame"), "second"))
    assert (cohort.rows, blocking(cohort), cohort.source.reading.sheets) == (5, [], ("first", "second"))


def test_a_sheet_as_people_lay_it_out(tmp_path):
    table = [
        ["age", None, "seen", "smokes"],
        [70.5, None, date(2020, 1, 31), True],
        [],
        ["NA", None, "25/12/2019", False],
        [" 64,5 ", None, datetime(2021, 3, 14, 8, 30), "TRUE"],
        ["#N/A", None, None, None],
        [81, None, None, False],
    ]
    rows = [[], ["Baseline visit"], [], *table, [], ["Ages are as reported by the family"]]
    cohort = opened(workbook(tmp_path, about=[["Read me"]], data=[[None, *row] for row in rows]))
    assert contents(cohort) == {
        "age": [70.5, None, 64.5, None, 81],
        "seen": ["2020-01-31", "2019-12-25", "2021-03-14", None, None],
        "smokes": ["TRUE", "FALSE", "TRUE", None, "FALSE"],
    }
    reading = cohort.source.reading
    assert (reading.sheets, reading.sheet, reading.header_row) == (("about", "data"), "data", 4)


def test_a_sheet_can_be_chosen(tmp_path):
    path = workbook(tmp_path, one=[["a", "b"], [1, 2], [3, 4]], two=[["c"], [1], ["#DIV/0!"], [3]])
    assert "#DIV/0!" in finding_of(opened(path, sheet="two")["c"], "text-among-numbers").message
    assert re.search("“three”.*“one” and “two”", refusal_of(path, sheet="three").message)


def test_a_value_merged_down_a_column_holds_for_each_row(tmp_path):
    rows = [["site", "age"], ["Lund", 70], [None, 71], [None, 72], [None, 73], ["Umeå", 74], [None, 75]]
    path = workbook(tmp_path, data=[[], *([None, *row] for row in rows)])
    book = openpyxl.load_workbook(path)
    for cells in ("B3:B5", "B7:B8"):
        book.active.merge_cells(cells)
    book.save(path)
    cohort = opened(path)
    assert shown(cohort["site"]) == ["Lund", "Lund", "Lund", None, "Umeå", "Umeå"]
    assert "3 cells" in finding_of(cohort, "merged-cells").message


def test_a_code_book_is_not_taken_for_the_data(tmp_path):
    names = ["age", "bmi", "sbp", "died"]
    book = [["No.", "Variable", "Meaning"], *([place, name, "as measured"] for place, name in enumerate(names))]
    cohort = opened(workbook(tmp_path, variables=book, data=[names, *[[70, 25.5, 120, 0]] * 5]))
    assert list(cohort) == names and not blocking(cohort)


def test_sheets_with_the_same_columns_are_asked_about(tmp_path):
    study = study_of(workbook(tmp_path, Lund=[["a", "b"], *[[1, 2]] * 3], Umeå=[["a", "b"], *[[1, 2]] * 4]))
    cohort = open_cohort(answered(study, finding_of(open_cohort(study), "which-sheet"), "Umeå"))
    assert (cohort.rows, blocking(cohort)) == (4, [])


def r_column(folder, kind, value, attributes):
    """Saved object by object, as rdata converts only the commonest classes."""
    converter = ConverterFromPythonToR()

    def node(kind, value, attributes):
        pairs = [(converter.convert_to_r_sym(name), converter.convert_to_r_object(part)) for name, part in attributes]
        return build_r_object(kind, value=value, is_object=True, attributes=build_r_list(pairs))

    value = list(map(converter.convert_to_r_object, value)) if kind == RObjectType.VEC else value
    column = node(kind, value, [(name, np.array(words)) for name, words in attributes.items()])
    frame = node(RObjectType.VEC, [column], [("class", "data.frame"), ("names", "x")])
    unparse_file(folder / "a.rds", replace(converter.convert_to_r_data(None), object=frame))
    return opened(folder / "a.rds")["x"]


@pytest.mark.parametrize(("order", "expected"), [("3 2 10", "3 2 10"), ("10 2 3", "2 3 10")])
def test_an_ordered_factor_of_numbers_keeps_any_order_but_the_alphabetical(tmp_path, order, expected):
    attributes = {"levels": order.split(), "class": ["ordered", "factor"]}
    column = r_column(tmp_path, RObjectType.INT, np.array([1, 2, 3], np.int32), attributes)
    assert (column.variable.levels, shown(column)) == (tuple(expected.split()), order.split())


def test_dates_that_r_keeps_as_a_list_of_parts(tmp_path):
    parts = [np.array([part, np.nan]) for part in (0, 30, 8, 29, 1, 120)]
    assert shown(r_column(tmp_path, RObjectType.VEC, parts, {"class": ["POSIXlt", "POSIXt"]})) == ["2020-02-29", None]
