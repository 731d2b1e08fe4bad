"""How people spell text, truth and absence, and how we quote their text back to them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "n.a.", "N.A.", "#N/A", "#NV", "<NA>", "NaN", "nan", "NaT"}
    | {"NULL", "null", "(null)", "\\N"}
)
# "none" or "-" can be a category, but among numbers or dates it can only be a gap.
_NO_VALUE = frozenset(word.casefold() for word in MISSING) | {
    *("none", "nil", "missing", "unknown", "n.d.", "nd", "k.a.", ".", "..", "...", "-", "--"),
    *("---", "\N{EN DASH}", "\N{EM DASH}", "#div/0!", "#value!", "#num!", "#ref!", "#null!"),
    *("-nan", "+nan"),
}
TRUTH = dict.fromkeys(("true", "yes", "y", "t", "wahr", "ja", "vrai", "oui"), 1.0) | dict.fromkeys(
    ("false", "no", "n", "f", "falsch", "nein", "faux", "non"), 0.0
)
# Where a spreadsheet would begin a formula, `write_csv` puts an apostrophe.
_FORMULA_GUARD = re.compile(r"(?<![^;\t\n])'(?=[\s\"]*[-+=@\uff0b\uff0d\uff1d\uff20])")
_QUOTED = re.compile(r"""['"“]([^'"“”]+)['"”]""")
_ZERO_FRACTION = re.compile(r"(-?\d+)[.,]0+")
_GENOTYPE = re.compile(r"(([a-z])\2)+")
# With more letters than this, a column holds an alphabet and not grades or answers.
_MAX_GRADES = 10


def is_gap(cell: str) -> bool:
    """Whether `cell`, standing where a number or a date should, says that there is none."""
    return cell.casefold() in _NO_VALUE or ("'" in cell and tidy(cell) in _NO_VALUE)


def tidy(text: str) -> str:
    """`text` with single plain spaces and composed accents, and no quotation marks around it."""
    text = inner[1] if (inner := _QUOTED.fullmatch(text)) else text
    text = _FORMULA_GUARD.sub("", text) if "'" in text else text
    return unicodedata.normalize("NFC", " ".join(text.split()))


def spelling_key(word: str, match_case: bool = False) -> str:
    """What the spellings of one word share: Setosa and SETOSA., or 2 and 2.0."""
    word = unicodedata.normalize("NFKC", tidy(word))
    word = whole[1] if (whole := _ZERO_FRACTION.fullmatch(word)) else word.removesuffix(".")
    return word if match_case else word.casefold()


def usual_spellings(cells: Iterable[str], counts: list[int], match_case: bool) -> list[str]:
    """For distinct `cells`, used `counts` times, each word's commonest spelling; "" if missing."""
    words = [tidy(cell) for cell in cells]
    missing, others = set(MISSING), set(words) - MISSING
    if len(others) > 1 and all(len(word) == 2 and word.isupper() for word in others):
        missing.remove("NA")  # beside EU and SA it is a place
    if "+" not in others:
        missing |= {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
    uses = Counter[str]()
    for word, count in zip(words, counts, strict=True):
        uses[word] += count
    keys = {word: spelling_key(word) for word, _ in uses.most_common() if word not in missing}
    # Case has a meaning in an alphabet, and in genotypes such as AA, Aa and aa.
    is_alphabet = len({*keys.values()}) > _MAX_GRADES and max(map(len, keys.values())) == 1
    if match_case or is_alphabet or all(map(_GENOTYPE.fullmatch, keys.values())):
        keys = {word: spelling_key(word, match_case=True) for word in keys}
    usual = {key: word for word, key in reversed(keys.items())}
    return ["" if word in missing else usual[keys[word]] for word in words]


def quoted(text: str) -> str:
    """`text` for a message: short, with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[str], most: int = 12) -> str:
    """The first few of `texts` for a message."""
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest


def counted(n: int, noun: str) -> str:
    """'1 row', '2 rows'."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
