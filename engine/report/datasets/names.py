"""Variable names that Stata, SPSS and R accept."""

import re
from collections.abc import Sequence
from unicodedata import combining, normalize

_LONGEST = {"stata": 32, "spss": 64, "r": 200}
_RESERVED = {
    "stata": r"byte|double|float|if|in|int|long|str\d+|strL|using|with",
    "spss": r"(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
    "r": r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_\w+_)?",
}
_LETTERS = str.maketrans({"μ": "u", "ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "Ae", "ł": "l", "%": "pct"})


def legal_names(names: Sequence[str], layout: str) -> list[str]:
    """The first two names are the layout's own. A name that is legal already is never given to another column."""
    wanted = [*names[:2], *(_legal(name, layout) or f"v{place}" for place, name in enumerate(names[2:], 1))]
    fold = str.lower if layout == "spss" else str
    taken: set[str] = set()
    chosen = list(wanted)
    for place in sorted(range(len(names)), key=lambda place: wanted[place] != names[place]):
        copy = 1
        while fold(chosen[place]) in taken:
            copy += 1
            chosen[place] = f"{wanted[place][: _LONGEST[layout] - len(str(copy)) - 1]}_{copy}"
        taken.add(fold(chosen[place]))
    return chosen


def _legal(name: str, layout: str) -> str:
    plain = "".join(letter for letter in normalize("NFKD", name) if not combining(letter)).translate(_LETTERS)
    plain = re.sub(r"[^A-Za-z0-9_]+" if layout == "stata" else r"[^A-Za-z0-9_.]+", "_", plain)
    plain = plain if plain == name and plain[:1].isalpha() else plain.strip("_.")
    if plain[:1].isdigit() or re.fullmatch(_RESERVED[layout], plain):
        plain = f"v_{plain}"
    return plain[: _LONGEST[layout]].rstrip(".")
