"""Numbers that are spelled in words."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORTH = {word: n for n, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}

SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12, "万": 4, "亿": 8}
"""Each word's power of ten."""

NUMBER_WORD = re.compile(
    rf"\b(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)})\b",
    re.IGNORECASE | re.ASCII,
)


def in_digits(text: str) -> str:
    """With "25" for "twenty-five", and so for each whole number below 100."""
    return NUMBER_WORD.sub(
        lambda match: str(sum(_WORTH[word] for word in re.split("[- ]", match[0].lower()))), text
    )
