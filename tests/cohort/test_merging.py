import tomllib

import pandas as pd
import pyreadstat
import pytest

from engine.cohort.cohort import open_cohort
from engine.findings import Refusal
from tests.data_files import (
    answered,
    blocking,
    contents,
    finding_of,
    opened,
    refusal_of,
    settled,
    shown,
    study_of,
    written,
)


def files(folder, **texts):
    return {site: written(folder, text, f"{site}.csv") for site, text in texts.items()}


def columns(folder, **cells):
    return study_of(
        files(
            folder,
            **{
                site: "id,x\n" + "".join(f"{site}{n},{cell}\n" for n, cell in enumerate(values))
                for site, values in cells.items()
            },
        )
    )


def labelled(folder, site, values, labels):
    path = folder / f"{site}.sav"
    pyreadstat.write_sav(pd.DataFrame({"x": values}), path, variable_value_labels={"x": labels})
    return path


def test_columns_are_matched_by_name_and_an_absent_one_is_missing_there(tmp_path):
    paths = files(
        tmp_path, north="age,gait\n70.5,1.1\n80,0.9\n75,1\n", south="Title\n\nbmi;AGE\n22,5;61,5\n30;66\n28;67\n"
    )
    cohort = opened(paths, site="centre")
    assert contents(cohort) == {
        "centre": ["north"] * 3 + ["south"] * 3,
        "age": [70.5, 80, 75, 61.5, 66, 67],
        "gait": [1.1, 0.9, 1, None, None, None],
        "bmi": [None, None, None, 22.5, 30, 28],
    }
    assert [cohort.source.cell_text(3, place) for place in range(4)] == ["south", "61.5", "", "22.5"]
    assert list(cohort.source.fingerprints) == ["north.csv", "south.csv"]


def test_a_column_named_like_the_site_is_kept(tmp_path):
    cohort = opened(files(tmp_path, a="site,x\nknee,1\n", b="site,x\nhip,2\n"))
    assert shown(cohort["site"]) == ["a", "b"] and shown(cohort["site (in the file)"]) == ["knee", "hip"]


def test_one_label_under_two_codes_is_never_mixed_up(tmp_path):
    paths = {
        "a": labelled(tmp_path, "a", [1, 2, 2], {1: "male", 2: "female"}),
        "b": labelled(tmp_path, "b", [1, 1], {1: "Female", 2: "Male"}),
    }
    study = study_of(paths)
    assert "1 = male and 2 = female at “a”" in finding_of(open_cohort(study)["x"], "files-disagree").message
    column = settled(study, "files-disagree", "by label")
    assert [level.lower() for level in shown(column)] == ["male", "female", "female", "female", "female"]
    assert [level.lower() for level in column.variable.levels] == ["male", "female"]


def test_joining_by_label_keeps_the_order_of_the_codes(tmp_path):
    paths = {
        "a": labelled(tmp_path, "a", [1, 3], {1: "low", 2: "medium", 3: "high"}),
        "b": labelled(tmp_path, "b", [0, 1], {0: "low", 1: "medium", 2: "high"}),
    }
    column = settled(study_of(paths), "files-disagree", "by label")
    assert column.variable.levels == ("low", "medium", "high") and shown(column) == ["low", "high", "low", "medium"]


def test_files_that_agree_ask_nothing(tmp_path):
    labels = {1: "low", 2: "medium", 3: "high"}
    column = opened({"a": labelled(tmp_path, "a", [1, 2, 3], labels), "b": labelled(tmp_path, "b", [3, 1], labels)})[
        "x"
    ]
    assert column.variable.codes == (1, 2, 3) and not blocking(column)
    assert "“b”" in finding_of(column, "levels-absent").message


@pytest.mark.parametrize(
    ("first", "second", "answer", "expected"),
    [
        ([0, 1], [2, 1], "1 is 0 and 2 is 1", ["0", "1", "1", "0"]),
        ([0, 1], [2, 1], "as they are", [0, 1, 2, 1]),
        (["male", "female"], ["M", "F"], "F is female", ["male", "female", "male", "female"]),
        (["male", "female"], [1, 2], "1 is male", ["male", "female", "male", "female"]),
        ([0, 1], ["yes", "no"], "no is 0", ["0", "1", "1", "0"]),
    ],
)
def test_levels_or_types_that_disagree_are_asked_about(tmp_path, first, second, answer, expected):
    assert shown(settled(columns(tmp_path, a=first, b=second), "files-disagree", answer)) == expected


def test_each_file_has_its_own_order_of_dates(tmp_path):
    study = columns(tmp_path, a=["25/12/2020", "03/04/2020"], b=["12/25/2020", "03/04/2020"])
    assert shown(open_cohort(study)["x"]) == ["2020-12-25", "2020-04-03", "2020-12-25", "2020-03-04"]
    assert blocking(open_cohort(columns(tmp_path, a=["25/12/2020"], b=[44190]))["x"])


def test_an_answer_about_one_file_does_not_overrule_another(tmp_path):
    study = columns(tmp_path, a=["12/25/2020", "03/04/2020"], b=["03/04/2020", "05/06/2020"])
    assert shown(settled(study, "date-order", "Day first")) == ["2020-12-25", "2020-03-04", "2020-04-03", "2020-06-05"]
    study = columns(tmp_path, a=["1.250", "3.5"], b=['"1,250"', '"2,500"'])
    assert shown(settled(study, "decimal-mark", "decimal mark")) == [1.25, 3.5, 1.25, 2.5]


def test_different_units_are_pointed_out(tmp_path):
    study = columns(tmp_path, a=[4 + n / 10 for n in range(20)], b=range(160, 240, 4))
    assert "one unit" in finding_of(open_cohort(study)["x"], "units-differ").message


def test_the_same_file_twice_or_a_bad_one_is_refused(tmp_path):
    assert finding_of(opened(files(tmp_path, a="x,y\n1,2\n", b="x,y\n1,2\n")), "same-file").blocks
    assert "b.csv" in refusal_of(files(tmp_path, a="x,y\n1,2\n", b="")).message


@pytest.mark.parametrize(
    ("below", "code", "leave", "keep"),
    [("\nPilot,66\n", "rows-below", "ends there", "are data"), ("36,\n", "total-row", "Leave", "is data")],
)
def test_each_sites_file_has_its_own_answer_about_rows_below_the_table(tmp_path, below, code, leave, keep):
    def table(rows):
        return "a,b\n" + "".join(f"{n},{n + 2}\n" for n in range(1, rows + 1))

    study = study_of(files(tmp_path, **{"St. Göran": table(8) + below, "South": table(20)}))
    asked = finding_of(open_cohort(study), code)
    assert asked.blocks and open_cohort(answered(study, asked, keep)).rows == 29
    study = answered(study, asked, leave)
    cohort = open_cohort(study)
    assert cohort.rows == 28 and not any(finding.blocks for finding in cohort.findings)
    assert tomllib.loads(asked.remedy.split("write ")[1].split(" = ")[0] + " = 9") == {
        "last_rows": study.data.last_rows
    }
    assert not answered(study, finding_of(cohort, "rows-below"), "again").data.last_rows


def test_a_last_row_for_a_site_with_no_file_is_refused(tmp_path):
    study = columns(tmp_path, North=[1, 2], South=[3, 4]).changed({("data", "last_rows", "Nort"): 2})
    with pytest.raises(Refusal, match="North") as refused:
        open_cohort(study)
    assert open_cohort(answered(study, refused.value.findings[0], "Remove")).rows == 4
