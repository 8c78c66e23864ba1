from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.cohort.cohort import open_cohort
from engine.report.dif.parts import dif_parts
from engine.report.document import Chart, Table
from engine.report.figures.render import png_bytes
from engine.report.labels import Labels
from engine.run.archive import load_results, save_results
from engine.run.runner import run_study
from engine.study.study import Study
from tests.validation.dif_data import simulate

NONE, MICE = {"kind": "none"}, {"kind": "mice", "imputations": 3, "iterations": 1}


def results_of(folder, columns, analysis=None, **settings):
    pd.DataFrame(columns).to_csv(folder / "data.csv", index=False)
    items = [name for name in columns if name.startswith("item")]
    study = {"data": {"file": str(folder / "data.csv")}, "methods": [NONE]} | settings
    study = Study.model_validate(
        study | {"analysis": {"kind": "dif", "items": items, "groups": {"group": 1}} | (analysis or {})}
    )
    return run_study(study, open_cohort(study), workers=1, store=folder / "store")


def parts_of(results):
    return dif_parts(results, Labels(results))


def dif_summary(results):
    return parts_of(results).findings


def dif_methods(results):
    return [paragraph.text for paragraph in parts_of(results).methods]


def blocks_of(results):
    blocks = [block for section in parts_of(results).sections.values() for block in section]
    return {block.name: block for block in blocks if isinstance(block, Table | Chart)}


def texts(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def words(paragraphs):
    return " ".join(paragraphs)


def assert_sound(results):
    """Tables are rectangular, no NaN shows, and every printed figure can be drawn."""
    assert "nan" not in words(dif_summary(results) + dif_methods(results)).split()
    for block in blocks_of(results).values():
        if isinstance(block, Table):
            assert {len(row) for row in texts(block)} == {len(block.headings)}, block.name
            assert not any("nan" in text for row in texts(block) for text in row), block.name
        else:
            assert all(png_bytes(drawing, 30) for drawing in block.printed_views.values())


@pytest.fixture(scope="module")
def screening(tmp_path_factory):
    rng = np.random.default_rng(5)
    age = rng.normal(70, 6, 1200).round()
    columns = simulate(rng, 1200, 6, bias={"item1": 0.9, "item2": [-0.6, -0.2, 0.3, 0.8]}, shift=(70 - age) / 20)
    columns["item3"][:100] = np.nan
    columns |= {"age": age, "item1": 100 - 10 * columns["item1"], "item7": np.ones(1200)}
    analysis = {"reversed": ["item1"], "covariates": ["age"]}
    labels = {"item1": {"label": "Trails $A$"}}
    return results_of(tmp_path_factory.mktemp("dif"), columns, analysis, methods=[NONE, MICE], variables=labels)


def test_the_summary_gives_size_and_direction_in_the_items_own_points(screening):
    effects = screening.tables["effects"].set_index(["method", "item"])
    summary = words(dif_summary(screening))
    assert "With MICE, 2 of 6 items showed bias by group (1 against 0)" in summary
    assert f"scored {effects.loc[('mice', 'item1'), 'estimate']:.2f} points higher on Trails $A$" in summary
    assert "The bias in item2 had no clear direction" in summary
    assert "No test could be made of item7" in summary
    assert "adjusted for age" in summary


def test_the_tables_name_direction_release_order_and_reasons(screening):
    blocks = blocks_of(screening)
    assert [row[1] for row in texts(blocks["dif-tests"])] == ["Harder", "Mixed", "", "", "", "", "Not estimable"]
    assert "Not estimable for item7: everyone's answer is the same." in blocks["dif-tests"].footnotes
    assert sorted(line[:2] for line in texts(blocks["dif-anchors"])[0][1].split("\n")) == ["1.", "2."]
    assert {"dif-by-method", "dif-impact", "dif-loadings", "dif-categories", "dif-curves", "dif-model"} <= set(blocks)
    assert_sound(screening)


def test_the_methods_say_what_ran(screening):
    methods = words(dif_methods(screening))
    assert all(part in methods for part in ("probit", "group and age", "Trails $A$ were reversed", "purified", "D1"))
    assert "unverified" not in methods


def test_the_methods_follow_the_record_and_not_the_settings(screening):
    study = screening.study.changed({("analysis", "link"): "logit", ("analysis", "anchors"): "others"})
    assert dif_methods(replace(screening, study=study)) == dif_methods(screening)


def test_the_methods_say_when_a_covariate_was_not_used(tmp_path):
    age = np.random.default_rng(7).normal(70, 6, 300)
    columns = simulate(np.random.default_rng(6), 300, 4) | {"age": age, "months": 12 * age}
    results = results_of(tmp_path, columns, {"covariates": ["age", "months"]})
    assert "age and months (less any that were constant or implied by the others)" in words(dif_methods(results))


def test_a_reason_shows_the_label_of_its_group(tmp_path):
    columns = simulate(np.random.default_rng(6), 300, 5)
    columns["item5"][columns["group"] == 1] = np.nan
    results = results_of(tmp_path, columns, variables={"group": {"label": "Hearing"}})
    footnotes = blocks_of(results)["dif-tests"].footnotes
    assert "Not estimable for item5: nobody with “Hearing” = 1 answered the item." in footnotes


def test_saved_results_give_the_same_words(screening, tmp_path):
    save_results(screening, tmp_path / "saved.lacuna")
    loaded = load_results(tmp_path / "saved.lacuna")
    assert (dif_summary(loaded), dif_methods(loaded)) == (dif_summary(screening), dif_methods(screening))


def test_the_summary_says_when_anchors_are_unverified(tmp_path):
    columns = simulate(np.random.default_rng(2), 1000, 3, bias={"item1": 1.0})
    results = results_of(tmp_path, columns, {"effect": "uniform", "link": "logit"}, methods=[NONE, MICE])
    assert "anchors are unverified" in words(dif_summary(results))
    assert "could not be checked" in words(dif_methods(results))
    assert "dif-by-method" not in blocks_of(results)
    assert_sound(results)


def test_a_model_that_fails_is_reported_with_its_reason(tmp_path):
    columns = simulate(np.random.default_rng(3), 300, 3)
    results = results_of(tmp_path, columns | {"item3": columns["item2"]})
    assert "No item could be tested" in words(dif_summary(results))
    assert "without limit" in words(dif_summary(results))
    assert_sound(results)


def test_a_stress_test_switches_by_group_and_item_and_prints_few(tmp_path):
    rng = np.random.default_rng(4)
    columns = simulate(rng, 500, 4) | {"sex": rng.integers(2, size=500)}
    columns["item4"] = (columns["ability"] + rng.standard_normal(500) > 0.5) * 1
    amputations = [{"mechanism": "below_median", "rates": [0.3, 1.0]}, {"rates": [0.2], "methods": ["none"]}]
    analysis = {"anchors": "others", "groups": {"group": 1, "sex": 1}, "studied": ["item1", "item4"]}
    results = results_of(tmp_path, columns, analysis, methods=[NONE, MICE], amputations=amputations)
    blocks = blocks_of(results)
    assert list(blocks["dif-after-imputation"].views) == ["group, item1", "group, item4", "sex, item1", "sex, item4"]
    assert blocks["dif-after-imputation"].printed == ("group, item1", "sex, item1")
    assert len(blocks["dif-after-removal"].views) == 4
    assert "before any value was removed" in words(dif_methods(results))
    assert "D1" not in words(dif_methods(results))  # the joint tests are of the data before removal
    assert_sound(results)


def test_an_anchor_that_fails_its_final_test_is_pointed_out(screening):
    assert "weaker" not in words(dif_summary(screening))
    anchors = screening.tables["anchors"]
    anchors = anchors.assign(allowed_for=anchors["item"] == "item1")
    results = replace(screening, tables={**screening.tables, "anchors": anchors})
    assert "The evidence is weaker for item2" in words(dif_summary(results))
    assert "An anchor can still show bias" in blocks_of(results)["dif-anchors"].footnotes[0]


def test_a_test_of_one_data_set_is_a_chi_square(tmp_path):
    results = results_of(tmp_path, simulate(np.random.default_rng(6), 300, 4))
    table = blocks_of(results)["dif-tests"]
    statistic, df, p = (cell.value for cell in table.rows[0].cells[2:5])
    assert table.headings[2].text == "Wald χ²"
    assert p == pytest.approx(stats.chi2.sf(statistic, df))
