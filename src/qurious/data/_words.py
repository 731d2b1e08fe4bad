"""How people spell text, truth and absence, and how we quote their text back to them."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "n.a.", "N.A.", "#N/A", "#NV", "<NA>", "NaN", "nan", "NaT"}
    | {"NULL", "null", "(null)", "\\N"}
)
# "none" or "-" can be a category, but among numbers or dates it can only be a gap.
_NO_VALUE = frozenset(word.casefold() for word in MISSING) | {
    *("none", "nil", "missing", "unknown", "n.d.", "nd", "k.a.", ".", "..", "...", "-", "--"),
    *("---", "\N{EN DASH}", "\N{EM DASH}", "#div/0!", "#value!", "#num!", "#ref!", "#null!"),
    "-nan",
}
COMMON_GAPS = MISSING | _NO_VALUE | {word.upper() for word in _NO_VALUE} | {"None"}
TRUTH = dict.fromkeys(("true", "yes", "y", "t", "wahr", "ja", "vrai", "oui"), 1.0) | dict.fromkeys(
    ("false", "no", "n", "f", "falsch", "nein", "faux", "non"), 0.0
)


def is_gap(cell: str) -> bool:
    """Whether `cell`, standing where a number or a date should, says that there is none."""
    return cell.casefold() in _NO_VALUE


def tidy(text: str) -> str:
    """`text` with single plain spaces and composed accents."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def words(distinct: list[str], counts: list[int]) -> list[str]:
    """Cells, used `counts` times, with one spelling for each word and "" for a missing one."""
    tidied = [tidy(cell) for cell in distinct]
    folds = [_bare(word).casefold() for word in tidied]
    n_alike = Counter(folds)
    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word, folded, count in zip(tidied, folds, counts, strict=True):
        if n_alike[folded] > 1:
            uses[folded][word] += count
    usual = {
        word: spellings.most_common(1)[0][0]
        for folded, spellings in uses.items()
        if len(spellings) > 1 and _case_is_noise(folded, set(map(_bare, spellings)))
        for word in spellings
    }
    missing = set(MISSING)
    others = set(tidied) - missing
    if len(others) > 1 and all(len(word) == 2 and word.isupper() for word in others):
        missing.remove("NA")  # beside EU and SA it is a place
    if "+" not in others:
        missing |= {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
    return ["" if word in missing else usual.get(word, word) for word in tidied]


def _bare(word: str) -> str:
    return unicodedata.normalize("NFKC", word).removesuffix(".")


def _case_is_noise(folded: str, spellings: set[str]) -> bool:
    """True of Setosa and setosa, but not of the genotypes AA and aa, or AaBb and aabb."""
    plain = {folded, folded.upper(), folded.capitalize(), folded.title()}
    return len(spellings) == 1 or ((len(folded) > 2 or folded == "no") and spellings <= plain)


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
