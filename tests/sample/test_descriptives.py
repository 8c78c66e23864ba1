import numpy as np
import pandas as pd
import pytest

from engine.cohort.cohort import open_cohort
from engine.sample.descriptives import describe_sample
from engine.sample.overview import missing_by_site
from tests.studies import prepared_from, regression, study_on


@pytest.fixture
def frame():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"y": rng.normal(size=90), "x": rng.choice(["low", "high"], 90), "site": list("ABC") * 30})
    frame.loc[frame.site == "C", "x"] = None
    frame.loc[:5, "y"] = np.nan
    return frame


def test_tables_agree_with_pandas(tmp_path, frame):
    study = study_on(tmp_path, frame, analysis=regression(), data={"site": "site"}, table_one_by="x")
    tables = {name: pd.DataFrame(rows) for name, rows in describe_sample(prepared_from(study)).items()}
    table = tables["descriptives"].set_index(["split", "column", "variable", "level"]).sort_index()
    low = frame.y[frame.x == "low"]
    assert table.loc[("by", "low", "y", ""), ["mean", "sd", "q3"]].tolist() == pytest.approx(
        [low.mean(), low.std(), low.quantile(0.75)]
    )
    assert table.loc[("site", "A", "x", "low"), "share"] == (frame.x[frame.site == "A"] == "low").mean()
    assert table.loc[("completeness", "complete", "y", ""), "rows"] == len(frame.dropna())
    assert tables["missing"].missing.tolist() == [6, 30]
    assert tables["patterns"].set_index("pattern").rows.to_dict() == {"00": 56, "01": 28, "10": 4, "11": 2}


def test_the_site_map_marks_what_is_wholly_missing(tmp_path, frame):
    rows, shares = missing_by_site(open_cohort(study_on(tmp_path, frame[["y", "x", "site"]])), "site")
    assert [(name, site) for name in shares for site, share in zip(rows, shares[name], strict=True) if share == 1] == [
        ("x", "C")
    ]
    assert shares["y"][0] == 2 / rows["A"]


def described(study):
    return pd.DataFrame(describe_sample(prepared_from(study))["descriptives"])


def test_a_column_of_one_or_two_people_gives_none_of_their_values(tmp_path):
    columns = {"y": np.arange(8) + 0.5, "x": ["a", "b"] * 4, "site": ["large"] * 6 + ["small"] * 2}
    table = described(study_on(tmp_path, columns, analysis=regression(), data={"site": "site"}))
    assert table.query("column == 'small'")[["count", "share", "mean", "median"]].isna().all(axis=None)
    assert table.query("column == 'large' and variable == 'x'")["count"].tolist() == [3, 3]


def test_a_blank_in_another_grouping_variable_is_missing_in_the_table(tmp_path):
    columns = {item: np.arange(12) % 3 for item in "abc"} | {"g": [0, 1] * 6, "h": [None, None, *[0, 0, 1, 1, 1] * 2]}
    analysis = {"kind": "dif", "items": list("abc"), "groups": {"g": 1, "h": 1}}
    table = described(study_on(tmp_path, columns, analysis=analysis)).query("by == 'g' and variable == 'h'")
    assert (table["level"].tolist(), set(table["missing"])) == (["0", "1"] * 2, {1})
