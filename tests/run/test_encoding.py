import numpy as np
import pytest

from engine.findings import Message, Weight, named
from engine.imputation.contract import Seconds
from engine.run.encoding import decoded, encoded
from engine.run.packing import pack, unpack


def test_records_come_back_with_their_types(tmp_path):
    finding = Message("dropped", "{name} was dropped.", Weight.WARNING)(("methods", 0), name=named("age"))
    content = {("a", 1): [finding, Seconds(np.float64(1), 2.5), frozenset({3}), None], "type": np.eye(2)}
    pack(encoded(content), tmp_path / "task")
    back = decoded(unpack(tmp_path / "task"))
    assert back["a", 1] == content["a", 1] and np.array_equal(back["type"], np.eye(2))
    assert back["a", 1][0].weight is Weight.WARNING and back["a", 1][0].wording == finding.wording
    assert back["a", 1][1].each == 2.5


@pytest.mark.parametrize("name", ["pathlib:Path", "engine.run.store:Store", "engine.run.store:Path", "engine.no:Such"])
def test_nothing_but_the_engines_records_is_rebuilt(name):
    with pytest.raises(ValueError, match="not one of"):
        decoded({"type": name, "parts": []})
