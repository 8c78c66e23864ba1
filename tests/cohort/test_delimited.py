import bz2
import csv
import gzip
import io
import locale
import lzma
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.cohort.cohort import open_cohort
from engine.cohort.readers import delimited, layout
from engine.findings import Refusal, Weight
from tests.data_files import answered, blocking, contents, finding_of, opened, refusal_of, shown, study_of, written

CLEAN = (
    "id,Âge,sex,seen\n1,70.5,male,2020-01-31\n2,,female,2019-12-25\n3,64.25,male,\n"
    "4,81.0,female,2021-03-04\n5,77.5,male,2020-06-15\n"
)
EXPECTED = {
    "id": [1, 2, 3, 4, 5],
    "Âge": [70.5, None, 64.25, 81, 77.5],
    "sex": ["male", "female", "male", "female", "male"],
    "seen": ["2020-01-31", "2019-12-25", None, "2021-03-04", "2020-06-15"],
}
HEADER, BODY = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",\n", ",NA\n").replace(",", "   "),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "a sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "padded": CLEAN.replace(",", " ,\xa0 "),
    "a title": "Baseline visit\n\n" + CLEAN,
    "a title with separators": "Baseline visit, wave 1\nExported:,3 March,,\n,,,\n" + CLEAN,
    "comments": "# made by the registry; do not edit\n" + CLEAN + "# end\n",
    "group headings": ",Person,,Visit\n" + CLEAN,
    "a name that spans two rows": "id,Person,,Visit\n" + CLEAN.removeprefix("id"),
    "units": f"{HEADER}\n,(years),,\n{BODY}",
    "many comments": "".join(f"# line {line}, as exported\n" for line in range(90)) + CLEAN,
    "numbers guarded as formulas": re.sub(r"\n(\d),", r'\n="\1",', CLEAN),
    "full-width digits": CLEAN.replace("70.5", "７０．５"),
    "another language's #N/A": CLEAN.replace(",,", ",#NV,").replace(",\n", ",na\n"),
    "Stata's letters": CLEAN.replace(",,", ",.a,"),
    "rows wrapped in quotes": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "a source below": CLEAN + '\nSource: the registry\n"* ages are rounded"\n',
    "a total": CLEAN + "Total,293.25,,\nMean,73.3,,\n",
    "empty rows": CLEAN.replace("\n3", "\n,,,\n  \n\n3") + ",,,\n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},,\n" for line in CLEAN.splitlines()),
    "a separator after each row": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "a separator after the names": f"{HEADER},\n{BODY}",
    "names repeated": CLEAN.replace("\n4", f"\n{HEADER}\n4"),
    "spellings of missing": CLEAN.replace(",,", ",#N/A,").replace(",\n", ",.\n"),
    "capitals": CLEAN.replace("5,male,2020-06", "5,MALE,2020-06"),
    "a full stop": CLEAN.replace("5,male,2020-06", "5,male.,2020-06"),
    "separate accents": CLEAN.replace("Â", "A\u0302"),
}
DOUBTFUL_FORMS = {
    "notes below": CLEAN + '\nSource: the registry, 2021, with thanks, as ever, to all\n"* ages are rounded"\n',
    "a code book below": CLEAN + "\nVariable,Meaning,Unit\nÂge,age,years\nseen,visit,date\n",
    "a key to the codes below": CLEAN + "\nCoding:\nsex,0,male\n,1,female\n",
    "numbered footnotes": CLEAN + "\nNotes,,,\n1,Rounded to a quarter\n2,As reported\n",
    "a database's count": CLEAN + "(5 rows)\n",
    "a date below": CLEAN + "\n2024-03-04\n",
    "totals": CLEAN + "Total,293.25,,\nMean,73.3,,\nMax,81,,\n",
    "a survey tool's two rows": f"{HEADER}\nWho?,How old?,Which sex?,When?\n{{a}},{{b}},{{c}},{{d}}\n{BODY}",
}
QUICK = settings(
    max_examples=80, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, form):
    assert contents(opened(written(tmp_path, FORMS[form]))) == EXPECTED


def after_a_click(path, words=""):
    """The contents once the one question about the layout has its first answer with these words."""
    study = study_of(path)
    try:
        findings = open_cohort(study).findings
    except Refusal as refused:
        findings = refused.findings
    (asked,) = (finding for finding in findings if finding.weight == Weight.QUESTION)
    answer = next(answer for answer in asked.answers if words in answer.label)
    assert f"{asked.key[-1]} = {answer.changes[asked.key]}" in asked.remedy
    return contents(open_cohort(study.changed(answer.changes)))


@pytest.mark.parametrize("form", DOUBTFUL_FORMS)
def test_a_doubtful_layout_reads_as_the_clean_one_after_a_click(tmp_path, form):
    assert after_a_click(written(tmp_path, DOUBTFUL_FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert contents(opened(written(tmp_path, CLEAN, encoding=encoding))) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("label", ["µmol/L", "°C", "kg/m² ±½", "€", "Größe", "“É” – œ"])
def test_a_symbol_survives_and_an_assumed_encoding_is_noted(tmp_path, label, encoding):
    cohort = opened(written(tmp_path, f"{label};x\n1;2\n3;4\n", encoding=encoding))
    assert list(cohort) == [label, "x"]
    assert ["Windows-1252" in note.message for note in cohort.findings] == [True] * (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_only_accent_may_lie_deep_in_the_file(tmp_path, encoding):
    path = written(tmp_path, "town,x\n" + "Lund,1234567890\n" * 20_000 + "Malmö,1\n", encoding=encoding)
    assert opened(path)["town"].variable.levels == ("Lund", "Malmö")


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_compressed_text(tmp_path, packer):
    (tmp_path / "data.csv.z").write_bytes(packer.compress(CLEAN.encode("cp1252")))
    assert contents(opened(tmp_path / "data.csv.z")) == EXPECTED


def test_an_encoding_can_be_chosen(tmp_path):
    path = written(tmp_path, "город,x\nТверь,1\n", encoding="cp1251")
    assert shown(opened(path, encoding="cp1251")["город"]) == ["Тверь"]
    assert refusal_of(path, encoding="utf_8").key == refusal_of(path, encoding="no such").key == ("data", "encoding")


def test_decimal_commas_are_detected_shown_and_changeable(tmp_path, monkeypatch):
    monkeypatch.setattr(locale, "localeconv", lambda: pytest.fail("the system's language must not matter"))
    path = written(tmp_path, "a;b\n0,125;1,250\n1,250;2,500\n3,5;3,750\n")
    cohort = opened(path)
    assert contents(cohort) == {"a": [0.125, 1.25, 3.5], "b": [1.25, 2.5, 3.75]}
    assert (cohort.source.reading.decimal, cohort.source.reading.separator) == (",", ";")
    assert shown(opened(path, decimal=".")["b"]) == [1250, 2500, 3750]


def test_one_column_with_decimal_commas(tmp_path):
    assert contents(opened(written(tmp_path, "x\n1,5\n2,25\n3\n"))) == {"x": [1.5, 2.25, 3]}


def test_only_wholly_blank_rows_and_unnamed_blank_columns_are_dropped(tmp_path):
    cohort = opened(written(tmp_path, "a,,b,empty\n1,,2,\n,,,\nNA,,NA,\n3,,4,\n5,,6,\n"))
    assert contents(cohort) == {"a": [1, None, 3, 5], "b": [2, None, 4, 6], "empty": [None] * 4}


@pytest.mark.parametrize("last", ["P9,,,", "Max,34,male,1.5", ",,male,", "P9,n.d.,female,"])
def test_a_sparse_last_person_is_not_a_note(tmp_path, last):
    rows = "".join(f"P{place},{60 + place},{'male' if place % 2 else 'female'},1.5\n" for place in range(8))
    assert opened(written(tmp_path, f"id,age,sex,x\n{rows}{last}\n")).rows == 9


@pytest.mark.parametrize("first", ["P0,n.d.,refused", "A7F3,n.d.,refused", "P0,<5,<3", "Ann,NA,NA"])
def test_a_first_person_with_no_numbers_is_not_a_row_of_labels(tmp_path, first):
    assert opened(written(tmp_path, f"id,a,b\n{first}\nP1,1,2\nP2,3,4\nP3,5,6\n")).rows == 4


def test_notes_are_reported_and_can_be_read_as_data(tmp_path):
    study = study_of(written(tmp_path, CLEAN + "Total,293.25,,\n"))
    note = finding_of(open_cohort(study), "rows-below")
    assert "row 7" in note.message
    assert open_cohort(answered(study, note, "data")).rows == 6


def test_a_last_row_that_could_be_a_note_or_a_person_is_asked_about(tmp_path):
    study = study_of(written(tmp_path, CLEAN + "\nPilot,66,,2019-01-15\n"))
    asked = finding_of(open_cohort(study), "rows-below")
    assert asked.blocks and "row 8" in asked.message
    assert contents(open_cohort(answered(study, asked, "ends there"))) == EXPECTED
    assert open_cohort(answered(study, asked, "are data")).rows == 6


def test_a_total_with_no_word_is_asked_about(tmp_path):
    study = study_of(written(tmp_path, "a,b\n" + "".join(f"{n},{n + 2}\n" for n in range(1, 9)) + "36,\n"))
    asked = finding_of(open_cohort(study), "total-row")
    assert asked.blocks
    assert [open_cohort(answered(study, asked, words)).rows for words in ("Leave", "data")] == [8, 9]


def test_a_file_without_names_is_asked_about(tmp_path):
    study = study_of(written(tmp_path, "70.5,male\n64,female\n81,male\n"))
    cohort = open_cohort(answered(study, finding_of(open_cohort(study), "header-unclear"), "is data"))
    assert contents(cohort) == {"column 1": [70.5, 64, 81], "column 2": ["male", "female", "male"]}


def test_years_can_name_columns(tmp_path):
    assert list(contents(opened(written(tmp_path, "sex,2019,2020,2021\nf,1,2,3\nm,4,5,6\n")))) == [
        "sex",
        "2019",
        "2020",
        "2021",
    ]


@pytest.mark.parametrize("header", ['"",x', "x"])
def test_row_names_from_r(tmp_path, header):
    cohort = opened(written(tmp_path, f'{header},y\n"1",5,6\n"2",7,8\n"3",9,10\n'))
    assert contents(cohort) == {"column 1": [1, 2, 3], "x": [5, 7, 9], "y": [6, 8, 10]}


def test_unquoted_decimal_commas_are_not_taken_for_row_names(tmp_path):
    assert refusal_of(written(tmp_path, "id,x\n1,2,5\n2,3,5\n3,4,25\n")).code == "ragged-row"


@pytest.mark.parametrize("title", ["Site:,Lund\nDate:,2020-01-01\n", "Report,2020\n", "Exported,today\n\n"])
def test_a_title_as_wide_as_a_narrow_table(tmp_path, title):
    path = written(tmp_path, f"{title}x,y\n1,2\n3,4\n5,6\n")
    assert after_a_click(path, f"Row {len(title.splitlines()) + 1}") == {"x": [1, 3, 5], "y": [2, 4, 6]}


def test_a_second_table_never_displaces_the_first(tmp_path):
    cohort = opened(written(tmp_path, "x,y\n1,2\n3,4\n5,6\n\nu,v\n7,8\n9,10\n11,12\n"))
    assert list(cohort) == ["x", "y"] and blocking(cohort["x"])


def test_the_header_row_and_separator_can_be_chosen(tmp_path):
    cohort = opened(written(tmp_path, "a,b\n1,2\nx:y\n3:4\n5:6\n7:8\n"), header_row=3, separator=":")
    assert contents(cohort) == {"x": [3, 5, 7], "y": [4, 6, 8]}


def test_two_columns_with_one_name_are_asked_about(tmp_path):
    study = study_of(written(tmp_path, "age,x,age\n1,2,3\n4,5,6\n7,8,9\n"))
    cohort = open_cohort(study)
    assert [bool(blocking(column)) for column in cohort.values()] == [True, False, True]
    cohort = open_cohort(answered(study, finding_of(cohort["age"], "repeated-name"), "Use"))
    assert contents(cohort) == {"age": [1, 4, 7], "x": [2, 5, 8], "age (2)": [3, 6, 9]}


def test_a_stray_separator_names_its_row(tmp_path):
    refused = refusal_of(written(tmp_path, "a,b,c\n1,2,3\n4,5,5,6\n7,8,9\n1,2,3\n"))
    assert refused.code == "ragged-row" and "Row 3" in refused.message


@pytest.mark.parametrize("rows", ["1,2,3,4\n5,6\n7,8,9\n", "7,8,9\n5,6\n1,2,3,4\n", "7,8,9\n1,2,3,4\n5,6\n"])
def test_a_long_row_cannot_hide_behind_a_short_one(tmp_path, rows):
    assert refusal_of(written(tmp_path, f"a,b,c\n{rows}" + "1,2,3\n" * 5)).code == "ragged-row"


def test_a_stray_separator_cannot_hide_behind_an_empty_last_cell(tmp_path):
    study = study_of(written(tmp_path, "a,b,c\n1,2,\n4,5,5,\n7,8,9\n1,2,3\n"))
    asked = finding_of(open_cohort(study), "ragged-row")
    assert asked.blocks and "row 3" in asked.message
    assert not blocking(open_cohort(answered(study, asked, "right columns")))


def test_short_rows_are_reported_and_a_cut_last_row_refused(tmp_path):
    assert "row 3" in finding_of(opened(written(tmp_path, "a,b,c\n1,2,3\n4,5\n7,8,9\n")), "short-rows").message
    assert "cut short" in refusal_of(written(tmp_path, "a,b,c\n1,2,3\n4,5,6\n7,8")).message


@pytest.mark.parametrize("rest", ["3,c\n4,d\n", '3,c\n4,"d\n'])
def test_an_unclosed_quote_never_swallows_rows(tmp_path, rest):
    assert "row 3" in refusal_of(written(tmp_path, f'x,y\n1,a\n2,"b\n{rest}')).message


@pytest.mark.parametrize("row", ["{},7,{}\n", "{},{},7\n", "{1},{0},7\r\n"])
@pytest.mark.parametrize("between", [[], ["fine", "tired"]])
def test_two_ditto_marks_never_swallow_rows(tmp_path, row, between):
    comments = ['"late, again"', '"', *between, '"', "well"]
    path = written(tmp_path, "a,b,c\n" + "".join(row.format(*person) for person in enumerate(comments)))
    assert re.search("row 3.*ditto", refusal_of(path).message)


def test_a_cell_may_begin_with_a_line_break(tmp_path):
    cohort = opened(written(tmp_path, 'a,b,c\n1,2,well\n3,4,"\nlate, again\n"\n5,6,fine\n'))
    assert shown(cohort["c"]) == ["well", "late, again", "fine"]


@pytest.mark.parametrize("late", [["007", "0012"], ["9007199254740993", "12345678901234567891"]])
@pytest.mark.parametrize("row", ["{},,1\n", "1,,{}\n", '1,,"{}"\n'])
@pytest.mark.parametrize("early", [30, 1500])
def test_identifiers_keep_every_digit_however_late_they_come(tmp_path, monkeypatch, late, row, early):
    monkeypatch.setattr(layout, "_BATCH_CELLS", 1)
    names = [*map(str, range(early)), "", *late]
    cohort = opened(written(tmp_path, "a,b,c\n" + "".join(map(row.format, names))))
    assert shown(cohort.as_written("a" if row[0] == "{" else "c")) == [name or None for name in names]


def test_inch_marks_and_line_breaks_in_cells(tmp_path):
    cohort = opened(written(tmp_path, 'x,y\n1,5\'10"\n2,"two\n\nlines, ""quoted"""\n3,6\'1"\n'))
    assert shown(cohort["y"]) == ["5'10\"", 'two lines, "quoted"', "6'1\""]


def test_long_identifiers_keep_every_digit(tmp_path):
    names = [f"1234567890123456789{digit}" for digit in range(3)]
    assert shown(opened(written(tmp_path, "id,x\n" + "".join(f"{name},1\n" for name in names)))["id"]) == names


def test_what_first_appears_in_a_late_batch_is_still_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "_BATCH_ROWS", 50)
    monkeypatch.setattr(layout, "_BATCH_CELLS", 1)
    cohort = opened(written(tmp_path, "a;b;c\n" + "".join(f"{n};{n};{n}\n" for n in range(400)) + "<5;1.250;7\n"))
    assert [[finding.code for finding in blocking(column)] for column in cohort.values()] == [
        ["text-among-numbers"],
        ["decimal-mark"],
        [],
    ]
    assert np.array_equal(cohort["a"].values[:400], np.arange(400))
    assert [cohort.source.cell_text(row, 0) for row in (7, 399, 400)] == ["7", "399", "<5"]


def test_five_thousand_columns(tmp_path):
    lines = [[f"v{place}" for place in range(5000)], *([str(row + place) for place in range(5000)] for row in range(3))]
    cohort = opened(written(tmp_path, "".join(",".join(line) + "\n" for line in lines)))
    assert len(cohort) == 5000 and shown(cohort["v4999"]) == [4999, 5000, 5001]


@QUICK
@given(
    rows=st.lists(
        st.tuples(
            st.none() | st.integers(-(10**7), 10**7), st.sampled_from(["a,b", "c;d", 'e "f"', "g|h", "None", "é"])
        ),
        min_size=3,
        max_size=25,
    ),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "A title\n", "Visit 2; all sites, 2020\n\n"]),
)
def test_any_table_survives_any_dialect(tmp_path, rows, separator, decimal, encoding, quoting, title):
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerow(["id", "amount", "word"])
    for place, (cents, word) in enumerate(rows):
        writer.writerow([place, "" if cents is None else f"{cents / 100:.2f}".replace(".", decimal), word])
    path = written(tmp_path, title + text.getvalue(), encoding=encoding)
    read = contents(opened(path, {"amount": {"kind": "continuous"}}, last_row=0))
    assert read["amount"] == pytest.approx([None if cents is None else cents / 100 for cents, _ in rows])
    assert read["word"] == [word for _, word in rows]


@settings(QUICK, max_examples=300)
@given(st.lists(st.sampled_from([*',,;\t\n\n\n"" .-/<\0é', "1", "23", "NA", "a", "B", "1e999", "2020", "inf", "True"])))
def test_any_text_is_read_or_refused(tmp_path, parts):
    try:
        cohort = opened(written(tmp_path, "".join(parts)))
    except Refusal as refused:
        assert "data.csv" in str(refused)
        return
    assert cohort.rows > 0
    for column in cohort.values():
        assert len(column.values) == cohort.rows and not np.isinf(column.values).any()


PEOPLE = "sex,age,died\n" + "".join(f"{'male' if n % 3 else 'female'},{50 + n},{n % 2}\n" for n in range(40))


@pytest.mark.parametrize(
    ("above", "below", "answer"),
    [
        ("", "Confidential,,\n", "ends there"),
        ("", "Note,ages are rounded\n", "ends there"),
        ("", "EOF", "ends there"),
        ("", "\n40\n", "ends there"),
        ("Name,Value\nRows,40\nColumns,3\nUser,ann\n\n", "", "Row 6"),
        ("These data, from Lund, were collected\nby the registry's nurses\n", "", "Row 3"),
        ("Exported by A. Smith, 3 March, wave 2, final\n", "", "Row 2"),
    ],
)
def test_what_stands_around_a_narrow_table_is_no_person(tmp_path, above, below, answer):
    expected = contents(opened(written(tmp_path, PEOPLE)))
    assert after_a_click(written(tmp_path, above + PEOPLE + below), answer) == expected


@QUICK
@given(st.integers(0, 10**6), st.permutations(range(7)), st.sampled_from([",", ";"]))
def test_no_person_is_lost_however_sparse_the_last_site(tmp_path, seed, order, separator):
    rng = np.random.default_rng(seed)
    lines = [["site", "id", "age", "sex", "bmi", "seen", "died"]]
    for site, size, share in (("Lund", 40, 0.1), ("Umeå North", rng.integers(2, 9), rng.uniform(0.2, 1))):
        for _ in range(size):
            measured = [rng.choice(["male", "female"]), f"{rng.normal(25, 3):.1f}", "2020-01-31", "1"]
            given_ = [site, f"P{len(lines)}", str(rng.integers(50, 90))]
            lines.append([*given_, *("" if rng.random() < share else cell for cell in measured)])
    rows = [separator.join(line[place] for place in order) + "\n" for line in lines]
    assert opened(written(tmp_path, "".join([*rows[:41], "\n", *rows[41:]]))).rows == len(lines) - 1


def test_one_column_of_words_is_not_split_at_its_spaces(tmp_path):
    names = [f"Ann {letter}" for letter in "ABCDEFGHIJKL"]
    assert contents(opened(written(tmp_path, "\n".join(["name", *names])))) == {"name": names}


def test_a_gap_between_spaces_never_shifts_a_value(tmp_path):
    path = written(tmp_path, "age  bmi  died\n 70 25.1     1\n 64          0\n" + " 81 22.0     0\n" * 9)
    assert "Row 3" in refusal_of(path).message


def test_a_comma_within_quotes_is_no_separator(tmp_path):
    path = written(tmp_path, '"age" "band"\n' + "".join(f'"{age}" {age} "(0,10]"\n' for age in range(1, 10)))
    assert contents(opened(path))["band"] == ["(0,10]"] * 9


@pytest.mark.parametrize("choice", [{"header_row": -1}, {"header_row": 2**63}, {"last_row": -1}, {"encoding": "\0"}])
def test_an_impossible_choice_is_named(tmp_path, choice):
    assert refusal_of(written(tmp_path, CLEAN), **choice).key == ("data", *choice)


@pytest.mark.parametrize("before", ["", CLEAN * 20])
def test_an_endless_line_is_refused_unread(tmp_path, monkeypatch, before):
    monkeypatch.setattr(delimited, "MOST_LINE_LENGTH", 1000)
    assert "1,000 characters" in refusal_of(written(tmp_path, before + "1," * 2000)).message
