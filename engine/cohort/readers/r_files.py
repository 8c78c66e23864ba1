"""Data frames saved by R, with their factors, dates and haven's labels."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import RObject, RObjectType, parse_data

from engine.arrays import Floats
from engine.cohort import messages
from engine.cohort.cells import Codebook, RawColumn, RawTable, Reading, Value, raw_column, tidy
from engine.cohort.limits import check_cells, check_unpacked, damaged, unreadable
from engine.cohort.readers.formats import chosen_sheet, open_unpacked, which_sheet
from engine.findings import Refusal
from engine.study.data import Data
from engine.wording import listed, quoted

_EPOCH = datetime(1970, 1, 1)
_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


def read_r(path: Path, data: Data) -> RawTable:
    try:
        return _read(path, data)
    except (Refusal, MemoryError, UnicodeError):
        raise
    except Exception as error:  # the parser has no error of its own, and fails in any way on a broken file
        raise damaged(path, str(error) or "R's format ends too soon") from error


def _read(path: Path, data: Data) -> RawTable:
    content = _unpacked(path)
    parsed = parse_data(content, extension=".rda" if content.startswith(b"RD") else ".rds")
    encoding = data.encoding or parsed.extra.encoding or "utf_8"
    objects = _Objects(encoding)
    found = objects.pairs(parsed.object) if parsed.object.info.type == RObjectType.LIST else {path.stem: parsed.object}
    frames = objects.frames(found)
    if not frames:
        raise unreadable(path, "file-empty", "holds no data frame. Save one from R with saveRDS().")
    name = chosen_sheet(path, data.sheet, list(frames), "data frame") if data.sheet else next(iter(frames))
    findings = []
    if len(frames) > 1 and not data.sheet:
        message = f"{quoted(path.name)} holds the data frames {listed(map(quoted, frames))}. Which has the cohort?"
        findings.append(which_sheet("which-frame", message, list(frames)))
    names = objects.strings(objects.attributes(frames[name]).get("names"))
    columns = [(name, objects.column(vector)) for name, vector in zip(names, frames[name].value, strict=True)]
    kept = [(name, cells) for name, cells in columns if cells is not None]
    if nested := [quoted(name) for name, cells in columns if cells is None]:
        findings.append(messages.NESTED_COLUMNS(("data", "file"), file=path.name, columns=listed(nested)))
    if not kept or not len(kept[0][1]):
        raise unreadable(path, "file-empty", "has no rows of data.")
    check_cells(path, len(kept[0][1]), len(kept))
    reading = Reading("r", tuple(frames), name, encoding=encoding.lower().replace("-", "_"))
    return RawTable([name for name, _ in kept], [cells for _, cells in kept], reading, findings)


def _unpacked(path: Path) -> bytes:
    """Unpacked in steps, so that a file too large is refused before it fills the memory."""
    blocks: list[bytes] = []
    with open_unpacked(path) as file:
        while block := file.read(1 << 24):
            blocks.append(block)
            check_unpacked(path, sum(map(len, blocks)))
    return b"".join(blocks)


class _Objects:
    """Reads R's objects directly: rdata's own conversion drops the attributes that hold labels."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def string(self, node: RObject) -> str | None:
        node = node.referenced_object or node
        if node.info.type == RObjectType.SYM:
            return self.string(node.value)
        if node.value is None:
            return None
        return node.value.decode("utf_8" if node.info.gp & 8 else "cp1252" if node.info.gp & 4 else self.encoding)

    def strings(self, node: RObject | None) -> list[str]:
        if node is None or node.info.type != RObjectType.STR:
            return []
        return [tidy(self.string(part) or "") for part in node.value]

    def pairs(self, node: RObject | None) -> dict[str, RObject]:
        found = {}
        while node is not None and node.info.type == RObjectType.LIST:
            head, rest = node.value
            found[(self.string(node.tag) if node.tag else None) or ""] = head.referenced_object or head
            node = rest
        return found

    def attributes(self, node: RObject) -> dict[str, RObject]:
        return self.pairs(node.attributes)

    def frames(self, objects: dict[str, RObject]) -> dict[str, RObject]:
        """The data frames among the objects or, if there are none, within named lists."""
        frames: dict[str, RObject] = {}
        within: dict[str, RObject] = {}
        for name, node in objects.items():
            attributes = self.attributes(node)
            if "data.frame" in self.strings(attributes.get("class")):
                frames[name] = node
            elif node.info.type == RObjectType.VEC:
                parts = zip(self.strings(attributes.get("names")), node.value, strict=False)
                within |= {f"{name}${part}": inner for part, inner in parts}
        return frames or (self.frames(within) if within else {})

    def values(self, node: RObject | None) -> list[Value]:
        if node is None or node.info.type == RObjectType.STR:
            return list(self.strings(node))
        return _numbers(node).tolist()

    def column(self, node: RObject) -> RawColumn | None:
        attributes = self.attributes(node)
        classes = self.strings(attributes.get("class"))
        if "POSIXlt" in classes:  # a list of seconds, minutes, hours, days, months from 0 and years from 1900
            second, minute, hour, day, month, year = map(_numbers, node.value[:6])
            days = (12 * (year - 70) + month).astype("datetime64[M]").astype("datetime64[D]").astype(float) + day - 1
            return RawColumn(((days * 24 + hour) * 60 + minute) * 60 + second).as_dates(1, _EPOCH)
        if node.info.type not in _VECTORS or any(size != 1 for size in self.values(attributes.get("dim"))[1:]):
            return None
        codebook = self.codebook(attributes)
        if "factor" in classes:
            levels = self.strings(attributes.get("levels"))
            values = _chosen(levels, _numbers(node) - 1)
            labels: dict[Value, str] = {level: level for level in levels}
            codebook = replace(codebook, value_labels=labels, factor=True, ordered="ordered" in classes)
        elif node.info.type == RObjectType.STR:
            values = np.array([self.string(part) for part in node.value], dtype=object)
        elif node.info.type == RObjectType.LGL:
            values = _chosen(["FALSE", "TRUE"], _numbers(node))
        elif "POSIXct" in classes:
            values = _by_the_clock(_numbers(node), "".join(self.strings(attributes.get("tzone"))[:1]))
        elif "integer64" in classes:
            whole = np.asarray(node.value, dtype=float).view(np.int64)
            values = np.where(whole == np.iinfo(np.int64).min, "", whole.astype(str)).astype(object)
        else:
            values = _numbers(node)
        cells = replace(raw_column(values), codebook=codebook)
        unit = 86400 if "Date" in classes else 1 if "POSIXct" in classes else None
        return cells.as_dates(unit, _EPOCH) if unit else cells

    def codebook(self, attributes: dict[str, RObject]) -> Codebook:
        labels = attributes.get("labels")
        names = self.strings(self.attributes(labels).get("names")) if labels else []
        value_labels = {code: name for code, name in zip(self.values(labels), names, strict=False) if code == code}
        declared = self.values(attributes.get("na_values"))
        ranges = [(code, code) for code in declared if isinstance(code, float)]
        if span := self.values(attributes.get("na_range")):
            ranges.append((float(span[0]), float(span[1])))
        texts = frozenset(code for code in declared if isinstance(code, str))
        return Codebook("".join(self.strings(attributes.get("label"))[:1]), value_labels, tuple(ranges), texts)


def _numbers(node: RObject) -> Floats:
    with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
        return np.ma.filled(np.ma.asarray(node.value).astype(float), np.nan) + 0.0


def _chosen(texts: list[str], places: Floats) -> Any:
    return np.array([*texts, None], dtype=object)[np.nan_to_num(places, nan=-1).astype(np.intp)]


def _by_the_clock(seconds: Floats, zone: str) -> Floats:
    """R counts in UTC, by which a local midnight may fall on the day before."""
    moments = pd.to_datetime(np.where(np.abs(seconds) < 9e9, seconds, np.nan), unit="s", utc=True)
    offsets = (moments.tz_convert(zone or "UTC").tz_localize(None) - moments.tz_localize(None)).total_seconds()
    return seconds + np.nan_to_num(offsets.to_numpy())
