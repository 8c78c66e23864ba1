"""Telling a file's format from its first bytes, since names mislead."""

import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from engine.cohort.choices import ENCODINGS, FORMAT_TITLES, SUFFIXES
from engine.cohort.limits import damaged, unreadable
from engine.findings import Answer, Finding, Refusal, note, refusal
from engine.wording import listed, quoted

_SIGNATURES = {
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01[\x00-\x20]",
    "spss": rb"\$FL[23]@",
    "sas": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
    "r": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|RD[XAB][23]\n|[XB]\n\x00\x00\x00|A\n[23]\n\d{6}\n",
}
_OTHER_THINGS = {
    "a PDF document": rb"%PDF",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table|head|meta)",
    "JSON": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"',
    "a formatted text document": rb"\{\\rtf",
    "a Parquet file": rb"PAR1\x15",
    "a database": rb"SQLite format|\x00\x01\x00\x00Standard (Jet|ACE)",
    "a SAS catalogue of labels (open the .sas7bdat file beside it)": rb"\x00{12}\xc2\xea\x81\x63",
    "a SAS CPORT file": rb"\*\*COMPRESSED\*\*",
    "an SPSS portable file": rb"(?s).{0,200}SPSS PORT FILE",
    "an archive (unpack it first)": rb"7z\xbc\xaf|Rar!",
}


def named_format(path: Path) -> str | None:
    return next((name for name, ends in SUFFIXES.items() if path.suffix.lower() in map(str.lower, ends)), None)


def detect_format(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise unreadable(path, "file-empty", "is empty.")
    if start[8:17] == b"ENCRYPTED":
        raise protected(path)
    if start.startswith(b"PK\x03\x04"):
        _check_archive(path)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return name
    for thing, signature in _OTHER_THINGS.items():
        if re.match(signature, start):
            raise not_data(path, thing)
    named = named_format(path)
    if start.count(0) > 0.8 * len(start):
        raise damaged(path, "it begins with nothing but zero bytes")
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50 and start[:2] not in (
        b"\xff\xfe",
        b"\xfe\xff",
    ):
        raise damaged(path, "it does not begin as a data file does")
    if named not in (None, "text") and not re.search(rb"(?s)[,;\t].*[\r\n].*[,;\t]", start):
        raise damaged(path, f"it does not begin as {FORMAT_TITLES[named or '']} files do")
    return "text"


def _check_archive(path: Path) -> None:
    try:
        with ZipFile(path) as archive:
            names = archive.namelist()
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise protected(path)
    except (BadZipFile, NotImplementedError, UnicodeError) as error:
        raise damaged(path, "its list of contents is missing") from error
    if not any(name.lower().startswith("xl/") or name == "content.xml" for name in names):
        raise not_data(path, "a Word document" if "word/document.xml" in names else "a ZIP archive (unpack it first)")


def not_data(path: Path, thing: str) -> Refusal:
    readable = listed(FORMAT_TITLES.values(), "or")
    return unreadable(path, "file-format", f"is {thing}, which Lacuna cannot read. It opens {readable} data files.")


def protected(path: Path) -> Refusal:
    return unreadable(path, "file-protected", "is protected by a password. Save a copy without one, and open that.")


def encoding_assumed(path: Path, encoding: str) -> Finding:
    message = f"{quoted(path.name)} does not state its encoding, and was read as {ENCODINGS.get(encoding, encoding)}."
    return note("encoding-assumed", message, ("data", "encoding"))


def chosen_sheet(path: Path, wanted: str, sheets: Sequence[str], noun: str = "sheet") -> str:
    if wanted in sheets:
        return wanted
    key = ("data", "sheet")
    message = f"{quoted(path.name)} has no {noun} {quoted(wanted)}. It has {listed(map(quoted, sheets))}."
    answers = [Answer(f"Read {quoted(sheet)}", {key: sheet}) for sheet in sheets[:6]]
    raise Refusal(refusal("unknown-sheet", message, key, answers=answers))
