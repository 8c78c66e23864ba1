"""Results saved with their study, to be opened again without the data and without running.

The file is a zip: JSON, with each array beside it in NumPy's format. Nothing is pickled.
"""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from engine.cohort.variable import Variable
from engine.files import replacing
from engine.findings import Refusal, Wording, refusal
from engine.results import Analysed, Provenance, Results
from engine.study.file import parse_study, study_text
from engine.wording import quoted

FORMAT = 2
CONTENTS = "contents.json"
ARRAY = "\0array"
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, TypeError, ValueError)


def save_results(results: Results, path: Path) -> None:
    """`results.people` is left out. Data files are named relative to `path`, so that a folder can be moved whole."""
    described = {"provenance": results.provenance, "analyses": results.analyses, "wordings": results.wordings}
    content = {
        "format": FORMAT,
        "study": study_text(results.study, path.absolute().parent),
        **to_jsonable_python(described, fallback=np.generic.item),
        "tables": {name: {key: _stored(table[key]) for key in table} for name, table in results.tables.items()},
    }
    pack(content, path)


def load_results(path: Path) -> Results:
    """Raises Refusal."""
    try:
        content = unpack(path)
        if content["format"] > FORMAT:
            message = f"{quoted(path.name)} was saved by a newer version of Lacuna. Update Lacuna to open it."
            raise Refusal(refusal("newer-results", message))
        return _results(content, path.absolute().parent)
    except OSError as error:
        message = f"{quoted(path)} cannot be opened: {error.strerror}."
        raise Refusal(refusal("unreadable-results", message)) from error
    except DAMAGED as error:
        message = f"{quoted(path.name)} is damaged, or does not hold results saved by Lacuna."
        raise Refusal(refusal("damaged-results", message)) from error


def _results(content: dict[str, Any], folder: Path) -> Results:
    study, provenance = parse_study(content["study"], folder), Provenance(**content["provenance"])
    tables = {
        name: pd.DataFrame({key: _restored(column) for key, column in table.items()})
        for name, table in content["tables"].items()
    }
    if content["format"] == 1:
        from engine.run.format_1 import migrated

        variables = TypeAdapter(dict[str, Variable]).validate_python(content["variables"])
        return migrated(study, content["study"], variables, tables, provenance)
    analyses = TypeAdapter(dict[str, Analysed]).validate_python(content["analyses"])
    wordings = TypeAdapter(dict[str, Wording]).validate_python(content["wordings"])
    return Results(study, analyses, tables, provenance, wordings=wordings)


def _stored(column: pd.Series) -> Any:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy()
    codes, texts = pd.factorize(column, use_na_sentinel=False)
    return {"texts": texts.tolist(), "codes": codes.astype(np.int32)}


def _restored(column: Any) -> Any:
    if isinstance(column, dict):
        return pd.Series(column["texts"], dtype=None if column["texts"] else str).take(column["codes"]).array
    return column


def pack(content: object, path: Path, compression: int = zipfile.ZIP_DEFLATED) -> None:
    arrays: list[np.ndarray] = []

    def set_aside(array: object) -> object:
        arrays.append(np.asarray(array))
        return {ARRAY: f"{len(arrays)}.npy"}

    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", compression, compresslevel=1) as archive:
        archive.writestr(CONTENTS, json.dumps(content, default=set_aside))
        for number, array in enumerate(arrays, 1):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


def unpack(path: Path) -> Any:
    """Raises OSError, or one of DAMAGED."""
    with zipfile.ZipFile(path) as archive:

        def fetch(entry: dict[str, Any]) -> Any:
            if ARRAY not in entry:
                return entry
            with archive.open(entry[ARRAY]) as file:
                return np.lib.format.read_array(file, allow_pickle=False)

        return json.loads(archive.read(CONTENTS), object_hook=fetch)
