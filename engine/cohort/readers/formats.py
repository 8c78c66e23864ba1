"""Telling a file's format from how it begins, since names mislead."""

import bz2
import gzip
import lzma
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from engine.cohort.choices import FORMAT_TITLES, SUFFIXES
from engine.cohort.limits import damaged, not_data, protected, unreadable
from engine.findings import Answer, Finding, Refusal, question, refusal
from engine.wording import listed, quoted

SHEET = ("data", "sheet")

_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_SIGNATURES = {
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01[\x00-\x20]",
    "spss": rb"\$FL[23]@",
    "sas": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
    "r": rb"RD[XAB][23]\r?\n|[XB]\n[\x00\x02\x03]\x00\x00|A\r?\n[23]\r?\n\d{6}\r?\n",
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
    "an archive (unpack it first)": rb"(?s)7z\xbc\xaf|Rar!|.{257}ustar[ \x00]",
}


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def open_unpacked(path: Path) -> IO[bytes]:
    start = first_bytes(path)
    opener = next((opener for signature, opener in _COMPRESSIONS.items() if re.match(signature, start)), open)
    return opener(path, "rb")


def named_format(path: Path) -> str | None:
    return next((name for name, ends in SUFFIXES.items() if path.suffix.lower() in map(str.lower, ends)), None)


def detect_format(path: Path) -> str:
    with open_unpacked(path) as file:
        start = file.read(4096)
    if not start:
        raise unreadable(path, "file-empty", "is empty.")
    if start[8:17] == b"ENCRYPTED":
        raise protected(path)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start):
            if name != "r" and start != first_bytes(path):
                raise not_data(path, f"a compressed {FORMAT_TITLES[name]} file (unpack it first)")
            return name
    for thing, signature in _OTHER_THINGS.items():
        if re.match(signature, start):
            raise not_data(path, thing)
    wide_characters = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    controls = 0 if wide_characters else len(re.findall(rb"[\x01-\x08\x0e-\x19]", start))
    if start.count(0) > 0.8 * len(start) or controls > len(start) / 50:
        raise damaged(path, "it does not begin as a data file does")
    if (named := named_format(path) or "text") != "text" and not re.search(rb"(?s)[,;\t].*[\r\n].*[,;\t]", start):
        raise damaged(path, f"it does not begin as {FORMAT_TITLES[named]} files do")
    return "text"


def which_sheet(code: str, message: str, sheets: Sequence[str]) -> Finding:
    return question(code, message, SHEET, "Name it in data.sheet.", _answers(sheets))


def _answers(sheets: Sequence[str]) -> list[Answer]:
    return [Answer(f"Read {quoted(sheet)}", {SHEET: sheet}) for sheet in sheets[:6]]


def chosen_sheet(path: Path, wanted: str, sheets: Sequence[str], noun: str = "sheet") -> str:
    if wanted not in sheets:
        message = f"{quoted(path.name)} has no {noun} {quoted(wanted)}. It has {listed(map(quoted, sheets))}."
        raise Refusal(refusal("unknown-sheet", message, SHEET, answers=_answers(sheets)))
    return wanted
