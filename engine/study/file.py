"""Reading and writing the study file."""

import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

import tomli_w
from pydantic import ValidationError
from pydantic_core import ErrorDetails, to_jsonable_python

from engine.files import replacing
from engine.findings import Finding, Key, Refusal, refusal
from engine.study.section import Section
from engine.study.study import FORMAT, Study
from engine.wording import did_you_mean, listed, quoted

_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "string": "text in quotes",
    "bool": "true or false",
    "tuple": "a list in square brackets",
    "dict": "a table of keys",
    "model": "a table of keys",
}


def read_study(path: Path) -> Study:
    try:
        return parse_study(path.read_text(encoding="utf-8-sig"), path.absolute().parent)
    except OSError as error:
        message = f"The study file {quoted(path)} cannot be opened: {error.strerror}."
    except UnicodeDecodeError:
        message = f"The study file {quoted(path)} is not UTF-8 text. Save it as UTF-8."
    except tomllib.TOMLDecodeError as error:
        message = (
            f"{quoted(path)} is not a valid study file (TOML): {error}. "
            "Text needs straight quotes, and paths need forward slashes."
        )
    raise Refusal(refusal("study-file", message))


def parse_study(text: str, folder: Path) -> Study:
    content = to_jsonable_python(tomllib.loads(text))
    if (version := content.get("format", FORMAT)) not in (FORMAT, str(FORMAT)):
        message = f"This Lacuna reads studies of format {FORMAT}, not {version!r}. A later format needs a later Lacuna."
        raise Refusal(refusal("study-format", message, ("format",)))
    try:
        study = Study.model_validate(content)
    except ValidationError as error:
        raise Refusal(*_faults(error.errors(), content)) from None
    return _with_paths(study, lambda file: _absolute(file, folder))


def study_text(study: Study, folder: Path | None = None) -> str:
    """The study as TOML, with paths relative to `folder`; without one, bare file names."""
    portable = _with_paths(study, lambda file: Path(file).name if folder is None else _relative(file, folder))
    content = _content(portable)
    if len(study.analyses) == 1:
        content["analysis"] = content["analysis"][0]
    return tomli_w.dumps(content)


def write_study(study: Study, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(study_text(study, path.absolute().parent), encoding="utf-8")


def _with_paths(study: Study, convert: Callable[[str], str]) -> Study:
    data = study.data
    paths = {"file": data.file and convert(data.file), "files": {site: convert(f) for site, f in data.files.items()}}
    return study.model_copy(update={"data": data.model_copy(update=paths)})


def _absolute(file: str, folder: Path) -> str:
    """A study written on Windows may be run on a cluster, so either slash divides folders."""
    if re.search(r"[\b\t\n\f\r]", file):
        message = f"In the path {file!r}, a backslash and the letter after it were read as one character."
        raise Refusal(refusal("study-path", message, ("data", "file"), "Write the path with forward slashes."))
    path = Path(PureWindowsPath(file).as_posix())
    return os.path.normpath(folder.absolute() / (path.expanduser() if path.parts[:1] == ("~",) else path))


def _relative(file: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # another Windows drive
        return Path(file).as_posix()


def _content(value: object) -> Any:
    """Defaults are written out, so that a saved study keeps its meaning if they change. Unused keys are not."""
    if isinstance(value, Section):
        fields = type(value).model_fields
        return {
            fields[key].alias or key: _content(part)
            for key, part in value
            if not (part == fields[key].default and part in (None, "", (), {}))
        }
    if isinstance(value, dict):
        return {key: _content(part) for key, part in value.items()}
    return [_content(part) for part in value] if isinstance(value, tuple) else value


def _faults(errors: list[ErrorDetails], content: Any) -> list[Finding]:
    """One finding a key: pydantic reports each alternative of a union, under a name that is not in the file."""
    by_key: dict[Key, list[ErrorDetails]] = {}
    for error in errors:
        by_key.setdefault(_key(error, content), []).append(error)
    deepest = [key for key in by_key if not any(other != key and other[: len(key)] == key for other in by_key)]
    return [refusal("study-key", _explain(key, by_key[key]), key) for key in deepest]


def _key(error: ErrorDetails, content: Any) -> Key:
    key: list[str | int] = []
    part: Any
    for part in error["loc"]:
        in_list = isinstance(content, list) and part in range(len(content))
        if in_list or (isinstance(content, dict) and part in content):
            key.append(part)
            content = content[part]
    return (*key, error["loc"][-1]) if error["type"] == "missing" else tuple(key)


def _explain(key: Key, errors: list[ErrorDetails]) -> str:
    first = errors[0]
    match first["type"]:
        case "extra_forbidden":
            hint = did_you_mean(str(key[-1]), _keys(Section) - {str(key[-1])})
            if key[-1] in Study.model_fields and not isinstance(first["input"], dict | list):
                hint = " It belongs at the top of the file, above the first heading in square brackets."
            if isinstance(first["input"], dict) and key[0] == "variables":
                hint = f' A name with a point in it needs quotes: "{".".join(map(str, key[1:]))}".'
            return f"{quoted(key[-1])} is not a key that Lacuna knows in this place.{hint or ' Remove or move it.'}"
        case "tuple_type" if len(key) == 1:
            return f"Write each under its own heading, with two brackets: [[{key[0]}]]."
        case "missing":
            return "This key is needed here. Add it."
        case "union_tag_not_found":
            return 'This table needs a `kind`, such as kind = "regression" or kind = "mice".'
        case "union_tag_invalid":
            return f"The kind {quoted(first['ctx']['tag'])} is not one of {first['ctx']['expected_tags']}."
    expected = (
        error.get("ctx", {}).get("expected") or _EXPECTED.get(error["type"].split("_")[0], "another value")
        for error in errors
    )
    return f"It should be {listed(dict.fromkeys(expected), 'or')}, not {first['input']!r}."


def _keys(section: type[Section]) -> set[str]:
    own = {field.alias or key for key, field in section.model_fields.items()}
    return own.union(*map(_keys, section.__subclasses__()))
