"""How numbers, gaps and summaries are spelled. The patterns in plain text suit both Python and Arrow."""

import re

# Codes that programs write for a gap. People's marks, such as ? and -, can mean other things.
GAPS = frozenset(
    ["", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "None", "\\N"]
    + [".", "._", "#NULL!"]
    + [f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"]  # Stata and SAS
)

CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"

THOUSANDS = {".": "[, '’]", ",": "[. '’]"}  # by decimal mark
CURRENCY = "[$€£¥₹]"
UNIT = f"(?: ?(?:%|°[CF]?|[mck]m|[mk]g|m[lL]|{CURRENCY})| [A-Za-zµμ][A-Za-zµμ/²³]{{0,7}})"

# Anything that a person would take for a number, in any locale, also with a mark such as <0.01 or (5).
_DIGITS = "[.,]?[0-9][0-9.,'’ \xa0\u202f]*(?:[eE][-+−]?[0-9]+)?"
NUMBER_LIKE = f"[<>≤≥~(]?=?[-+−–]?{CURRENCY}? ?[-+−–]?{_DIGITS}{UNIT}?[-)*]?"

# The labels of rows that summarise the cases.
_TOTAL = "totals?|sums?|summe|gesamt"
_AVERAGE = "means?|averages?|avg|mittelwert|moyenne|median"
_OF_ALL, _ENDING = "((grand|overall|column) )?", r"( ?\(n ?= ?[0-9]+\))?:?"
TOTAL = re.compile(f"(?i){_OF_ALL}({_TOTAL}){_ENDING}")
AVERAGE = re.compile(f"(?i){_OF_ALL}({_AVERAGE}){_ENDING}")
# Alone, these can be names.
SPREAD = re.compile(
    "(?i)(sd|(standard|std?[.]?) ?(dev(iation)?|err(or)?)[.]?|std|sem?|var(iance)?|%? ?(cv|rsd) ?[(%)]*"
    "|min(imum)?|max(imum)?|range|iqr|q[13]|[0-9]{1,2}%|n|count):?"
)
MENTIONS_SUMMARY = re.compile(rf"(?i)\b({_TOTAL}|{_AVERAGE})\b")


def number_pattern(decimal: str) -> str:
    """A number with this decimal mark. The other mark, a space or an apostrophe may set off thousands."""
    mark = f"[{decimal}]"
    thousands = THOUSANDS[decimal]
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{2}})*{thousands}[0-9]{{3}})+)"
    return f"^[-+]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?$"


def inert(text: str) -> str:
    """Text that cannot steer a terminal: each control character but tab and line break is spelled out, as \\x1b."""
    return re.sub(f"{CONTROL}|\r", lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
