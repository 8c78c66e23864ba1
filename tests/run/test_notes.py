from itertools import permutations

import pandas as pd

from engine.findings import Finding, Weight
from engine.run.notes import MOST_OF_A_KIND, Notes, failures
from engine.run.sheet import Sheet


def gathered(entries, order=None):
    notes = Notes()
    for position in order or range(len(entries)):
        sheet = Sheet()
        sheet.note(*entries[position])
        notes.add(position, sheet.notes)
    return notes.tables(shorten=True)


def test_equal_notes_are_counted_and_keep_the_place_they_share_in_any_order():
    entries = [
        ({"method": "mice", "rate": 0.1}, [Finding("dropped", "Age was dropped.", count=2)]),
        (
            {"method": "mice", "rate": 0.3},
            [Finding("merged", "Two were merged."), Finding("dropped", "Age was dropped.")],
        ),
        ({"method": "mvn"}, [Finding("slow", "It did not settle.", weight=Weight.WARNING)]),
    ]
    table = gathered(entries)["notes"]
    assert table[["code", "method", "count"]].values.tolist() == [
        ["slow", "mvn", 1],
        ["dropped", "mice", 3],
        ["merged", "mice", 1],
    ]
    assert table["rate"].fillna(0).tolist() == [0, 0, 0.3]
    for order in permutations(range(3)):
        pd.testing.assert_frame_equal(gathered(entries, order)["notes"], table)


def test_a_thousand_near_copies_are_shortened_and_none_is_lost():
    entries = [({}, [Finding("few", f"It failed in {1 + count % 40} of 40.")]) for count in range(5, 1006)]
    tables = gathered([*entries, ({}, [Finding("rare", "It happened once.")])])
    notes, further = tables["notes"], tables["further_notes"]
    assert notes["message"].iloc[[0, -1]].tolist() == ["It failed in 6 of 40.", "It happened once."]
    assert len(notes) == MOST_OF_A_KIND + 2 and notes["count"].sum() == 1002
    assert len(further) == 40 - MOST_OF_A_KIND and further["count"].sum() == notes["count"].iloc[-2]


def test_what_was_decided_before_the_tasks_is_never_shortened():
    notes, sheet = Notes(), Sheet()
    sheet.note({}, [Finding("merged", f"Categories of q{item} were merged.") for item in range(60)])
    notes.add(-1, sheet.notes)
    assert [len(table) for table in notes.tables(shorten=True).values()] == [60]


def test_failures_add_up_however_many_their_reasons():
    reasons = ["", *(f"Reason {number}." for number in range(20)), "Reason 9."]
    estimates = pd.DataFrame({"scenario": "reference", "rate": float("nan"), "method": "none", "reason": reasons})
    table = failures(estimates, shorten=True)
    assert table[["reason", "count"]].values.tolist()[0] == ["Reason 9.", 2]
    assert len(table) == MOST_OF_A_KIND + 1 and table["count"].sum() == 21
    assert len(failures(estimates, shorten=False)) == 20


def test_no_notes_is_an_empty_table():
    assert "message" in Notes().tables(shorten=False)["notes"]
