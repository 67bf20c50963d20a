"""A step's prose and LaTeX → one stream of tokens that remember where they stood."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from string import ascii_letters

from misstep.text.formulas import regions
from misstep.verifiers.symbolic.units import measure


@dataclass(slots=True)
class Token:
    """`kind` is one of:

    num, var, word, unit   values and prose
    op, rel, cmd           operators, relations, and functions or LaTeX commands
    open, close            brackets
    soft                   a line's or a formula's end, which a chain may run across
    stop                   punctuation that ends a chain
    junk                   anything else; a side that holds it is not read
    """

    kind: str
    text: str
    start: int
    end: int

    def read_as(self, kind: str, text: str | None = None) -> "Token":
        return Token(kind, text or self.text, self.start, self.end)


def _table(**kinds: str) -> dict[str, tuple[str, str]]:
    """Each entry is a symbol's one meaning, then after colons its other spellings."""
    table: dict[str, tuple[str, str]] = {}
    for kind, entries in kinds.items():
        for entry in entries.split():
            meaning, *spellings = entry.split(":")
            table |= dict.fromkeys([meaning, *spellings], (kind, meaning))
    return table


FUNCTIONS = _table(
    cmd="sqrt:√ cbrt:∛ sin cos tan cot sec csc arcsin arccos arctan log ln lg exp det cis"
    " gcd:gcf:hcf lcm floor ceil abs mod:bmod"
)
_SYMBOLS = _table(
    op=r"+ - *:\times:\cdot:\ast:×:·:⋅:∙ / ÷:\div ^ _ ! %:\% °:\circ:\degree ±:\pm:\mp ' , &"
    r" |:\vert:\lvert:\rvert ‖:\|:\lVert:\rVert:\Vert …:\ldots:\cdots:\dots:\dotsb:\dotsm:⋯",
    rel=r"=:== ≈:\approx:\simeq < > <:\lt >:\gt ≤:<=:\le:\leq:\leqslant ≥:>=:\ge:\geq:\geqslant"
    r" ≠:!=:\ne:\neq ≡:\equiv",
    open=r"( [:\lbrack { ⌊:\lfloor ⌈:\lceil ⟨:\langle \{",
    close=r") ]:\rbrack } ⌋:\rfloor ⌉:\rceil ⟩:\rangle \}",
    stop=r". ; ? ⇒:=>:⟹:⇔:\Rightarrow:\implies:\Longrightarrow:\iff:\Leftrightarrow"
    r":\Longleftrightarrow:\therefore:∴ →:->:\to:\rightarrow:\longrightarrow #",
    cmd=r"frac:\frac:\dfrac:\tfrac:\cfrac binom:\binom:\dbinom:\tbinom choose:\choose"
    r" boxed:\boxed:\fbox sum:\sum:∑ prod:\prod:∏ int:\int:∫ pmod:\pmod pi:\pi:π",
    soft=r"\\ \quad:\qquad",
) | {f"\\{name}": meaning for name, meaning in FUNCTIONS.items()}
_SYMBOLS |= {name: FUNCTIONS[name] for name in "√∛"} | {"\n": ("soft", "\n")}
_GREEK = dict(
    zip(
        "alpha beta gamma delta theta lambda mu phi varphi omega rho sigma tau".split(),
        "αβγδθλμφφωρστ",
        strict=True,
    )
)
_SYMBOLS |= {f"\\{name}": ("var", letter) for name, letter in _GREEK.items()}
_SYMBOLS |= {letter: ("var", letter) for letter in _GREEK.values()}

# Most tokens mean the same whatever stands beside them, and are only looked up.
_ALIKE_ANYWHERE = {
    piece: known
    for piece, known in _SYMBOLS.items()
    if piece not in ".,\n!…" and not piece.isalpha()
}
_ALIKE_ANYWHERE |= {str(number): ("num", str(number)) for number in range(100)}
_ALIKE_IN_MATH = _ALIKE_ANYWHERE | {letter: ("var", letter) for letter in ascii_letters}

_FULL_WIDTH = range(ord("！"), ord("～") + 1)
# One character for one, so that spans stay true.
_PLAIN = {code: code - ord("！") + ord("!") for code in _FULL_WIDTH}
_PLAIN |= str.maketrans("−–‐‑∕⁄∗✕。⩽⩾º’", "----//*×.≤≥°'")
_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ", "0123456789-+n")
_SUBSCRIPT = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")

GROUPING = r"(?:,\\! ?|,|\{,\}|\\,|[\u202f\u2009])"
_TOKEN = re.compile(
    rf"""[^\S\n]*+(?:
      (?P<simple>[(){{}}+^_/]|[-=](?![=>])|\\(?:frac|sqrt|times|cdot)(?![a-zA-Z]))
    | (?P<letters>[A-Za-z]+(?:'(?:s|t|ll|ve|re|d)\b)?)
    | (?P<num>(?:[1-9][0-9]{{0,2}}(?:{GROUPING}[0-9]{{3}})+(?![0-9])|[0-9]+|(?<![\w.)])(?=\.[0-9]))
        (?:\.[0-9]*\\(?:overline|bar)\{{[0-9]+\}}|\.[0-9]+(?:\.\.\.|…|\\l?dots)?)?
        (?:[eE][-+]?[0-9]{{1,3}}\b(?<![eE][-+][0-9]))?)
    | (?P<power>(?<=[0-9a-z)])\*\*(?=[0-9(])|(?<=[0-9a-z)]\ )\*\*(?=\ [0-9(]))
    | (?P<skip>\\(?=\\[a-zA-Z]{{2}})|\\[,;:!\ $]|[$€£¥₹~`]|\*\*
        |\\(?:left|right|[bB]igg?[lr]?)(?![a-zA-Z])\.?
        |\\(?:displaystyle|textstyle|limits|nonumber|notag|mathbf(?=\{{\d))(?![a-zA-Z])
        |\\(?:tag|label)\{{[^{{}}]*\}}|\\(?:euro|pounds)\b)
    | \\(?:text(?:bf|it|rm|normal)?|mbox|mathrm|operatorname)\ ?\{{(?P<text>[^{{}}]*)\}}
    | \\(?P<edge>begin|end)\{{(?P<environment>[a-zA-Z]+)\*?\}}(?:(?<=array\}})\{{[^{{}}]*\}})?
    | <<(?P<calculation>[^<>\n]*=[^<>\n]*)>>
    | (?P<superscript>[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ]+)
    | (?P<subscript>[₀-₉]+)
    | (?P<vulgar>[¼-¾⅐-⅞])
    | (?P<symbol>\\[a-zA-Z]+|\\.|\.\.\.|[<>=]=|(?<=\ )!=|[=-]>|\n|\S)
    )""",
    re.VERBOSE,
)
_SEPARATOR = re.compile(GROUPING)
_ARTICLE = re.compile(r" +(?!(?:and|or|is|in|into|to|by|for|mod|be|with|from)\b)[A-Za-z]{2}")
_NAME = re.compile(r"[A-Z]?[a-z]{4,}|[A-Z][a-z]{2,}|and|or|for|if|of|cm|km|kg|ft|mph")
_SHORT_WORDS = frozenset(
    "am an as at be by do go he if in is it me my no of oh ok on or pm so sq to up us vs we".split()
)
_RATE = re.compile(r"(?<=[\d)}] )[mgL]/(?:[hs]|min|sec)\b")
_TRAILS_OFF = re.compile(r"(?<=\d)(?:\.\.\.|…)(?= *$| +(?!plus|minus|times|and)[A-Za-z]{2}|\n\n)")
_LOGARITHMS_BASE = re.compile(r"(?:2|10)\b")
# Of a long run of words, only the ends can touch a calculation.
_FAR_WORDS = re.compile(r"(?:[,.]? [A-Za-z]+){1,200}(?=(?: [A-Za-z]{2,}){3})")
_NEAR_WORDS = 5
_FULL_STOP = re.compile(r"\.(?=\s+[A-Z])")
# A search is several times quicker where the pattern opens with a literal.
_REWORDS = re.compile(
    r" (?:(?:(?<=s )|(?<=ed )|(?<=ten )|(?<=ther ))(?:to|as|into)\b(?=[\s:]*[$\\])|becomes"
    r"|(?<=ing, )we get|(?<=ing )gives)"
)
_CLAIMS = (
    re.compile(r"[=<>≈≤≥≡≠]"),
    re.compile(r"\\(?:[lgn](?:eq?|t)\b|approx|equiv|boxed|\]\s*$)"),
    _REWORDS,
)
_ENDS_UNITS = frozenset("is are we that which To The This We Now Next First".split())
GRIDS = frozenset(["pmatrix", "bmatrix", "vmatrix", "matrix", "array"])


def plain(text: str) -> str:
    """Full-width and typographic characters as their ASCII forms, at the same positions."""
    return text if text.isascii() else text.translate(_PLAIN)


def tokenize(text: str, units: frozenset[str]) -> list[Token]:
    """`text` must be `plain`. Code blocks and sentences that claim nothing are passed over."""
    if not _may_claim(text, 0, len(text)):
        return []
    lexer = _Lexer(text, units)
    found = list(regions(text))
    edges = [edge for region in found for edge in (region.start, region.end)]
    # Edges come in pairs, so an even number of them precedes whatever is outside every region.
    cuts = [
        stop.end()
        for stop in _FULL_STOP.finditer(text)
        if bisect_right(edges, stop.start()) % 2 == 0
    ]
    rewords = cuts and _REWORDS.search(text)
    for position, end in pairwise([0, *cuts, len(text)]):
        if cuts and not (rewords or _may_claim(text, position, end)):
            continue
        for region in found[bisect_left(edges, position) // 2 : bisect_right(edges, end) // 2]:
            kind = "stop" if region.code else "soft"
            lexer.scan(position, region.start, "prose")
            lexer.tokens.append(Token(kind, "$(", region.start, region.left))
            if not region.code:
                lexer.scan(region.left, region.right, "math")
            lexer.tokens.append(Token(kind, "$)", region.right, region.end))
            position = region.end
        lexer.scan(position, end, "prose")
    return lexer.tokens + lexer.calculations


def _may_claim(text: str, start: int, end: int) -> bool:
    return any(pattern.search(text, start, end) for pattern in _CLAIMS)


@lru_cache(maxsize=8_192)
def _word(letters: str) -> str | None:
    """In lower case, if in prose it is a word wherever it stands."""
    word = letters.lower()
    is_long = len(word) > 2 and word.isalpha() and word.isascii() and word not in FUNCTIONS
    return word if is_long or word in _SHORT_WORDS else None


class _Lexer:
    def __init__(self, text: str, units: frozenset[str]) -> None:
        self.text, self.units = text, units
        self.tokens: list[Token] = []
        self.calculations: list[Token] = []
        """GSM8K's <<2*3=6>> notes, set apart from the sentence that they interrupt."""

    def add(self, kind: str, text: str, start: int, end: int) -> None:
        self.tokens.append(Token(kind, text, start, end))

    def scan(self, position: int, limit: int, mode: str) -> None:
        words = 0
        text, append = self.text, self.tokens.append
        known = _ALIKE_IN_MATH if mode == "math" else _ALIKE_ANYWHERE
        while position < limit and (match := _TOKEN.match(text, position, limit)):
            group = match.lastgroup or ""
            start, position = match.span(group)
            piece = text[start:position]
            if group != "text" and piece in known:
                kind, meaning = known[piece]
                append(Token(kind, meaning, start, position))
            elif mode == "prose" and (word := _word(piece)) and not text[start - 1].isdigit():
                append(Token("word", word, start, position))
                words += 1
                if (words > _NEAR_WORDS or piece in _ENDS_UNITS) and (
                    far := _FAR_WORDS.match(text, position, limit)
                ):
                    position = far.end()
                continue
            elif group == "num":
                digits = piece if piece.isdigit() else _SEPARATOR.sub("", piece)
                append(Token("num", digits, start, position))
            elif group == "letters":
                self._letters(piece, start, mode)
                words += self.tokens[-1].kind == "word"
                continue
            elif group == "symbol":
                self._symbol(piece, start, position, mode)
            elif group != "skip":
                position = match.end()
                self._compound(group, match, position - len(match[0].lstrip()), position)
            words = 0

    def _letters(self, letters: str, start: int, mode: str) -> None:
        end = start + len(letters)
        if letters.lower() in FUNCTIONS and letters.lower() != "floor":
            self.add(*FUNCTIONS[letters.lower()], start, end)
            if letters == "log" and _LOGARITHMS_BASE.match(self.text, end):
                self.add("op", "_", end, end)
        elif len(letters) == 1 and self._is_unit(letters, start):
            self.add("word", letters.lower(), start, end)
        elif letters == "pi":
            self.add("cmd", "pi", start, end)
        elif mode == "math" and len(letters) > 1 and letters.isupper():
            self.add("var", "".join(sorted(letters)), start, end)  # A segment: AB, or BA.
        elif mode == "math" and not _NAME.fullmatch(letters):
            for offset, letter in enumerate(letters, start):
                self.add("var", letter, offset, offset + 1)
        elif len(letters) > 1 and mode == "prose" and self._may_be_factors(letters, start):
            self.add("junk", letters, start, end)
        elif len(letters) > 1 or mode == "text":
            self.add("word", letters.lower(), start, end)
        else:
            article = letters in "aAI" and _ARTICLE.match(self.text, end)
            self.add("word" if article else "var", letters, start, end)

    def _is_unit(self, letter: str, start: int) -> bool:
        """Within LaTeX, a bare letter is an unknown, and never comes here."""
        before = self.text[start - 1 : start]
        if before == "/":
            return letter in "hs" and len(self.tokens) > 1 and self.tokens[-2].kind == "word"
        is_rate = before == " " and _RATE.match(self.text, start)
        return (
            bool(is_rate)
            or (before == " " and letter in self.units)
            or before + letter in ("°C", "°F")
        )

    def _may_be_factors(self, letters: str, start: int) -> bool:
        """As in "2abc" or "bc - ca", which may as well be a name or a unit of the writer's own."""
        is_glued = self.text[start - 1 : start].isdigit()
        if not (is_glued or (len(letters) == 2 and letters.islower())):
            return False
        return letters not in _SHORT_WORDS and not measure(letters.lower())

    def _symbol(self, symbol: str, start: int, end: int, mode: str) -> None:
        kind, meaning = _SYMBOLS.get(symbol, ("junk", symbol))
        if mode == "prose" and symbol in ("...", "…") and _TRAILS_OFF.match(self.text, start):
            self.add("stop", ".", start, end)
            return
        if symbol not in "...:,\n!":
            self.add(kind, meaning, start, end)
            return
        between_digits = (
            self.text[start - 1 : start].isdigit() and self.text[end : end + 1].isdigit()
        )
        if symbol == "...":
            kind, meaning = "op", "…"
        elif symbol == ":":
            # Between numbers it is a time of day, a ratio or a division.
            spaced = self.text[start - 1 : start] == " " or mode == "math"
            kind = "junk" if between_digits or spaced else "stop"
        elif symbol == "." and between_digits:
            kind = "junk"
        elif symbol == "," and between_digits:
            meaning = ",,"
        elif symbol == "\n" and mode == "math":
            meaning = "\\n"
        elif symbol == "!" and self.tokens and self.tokens[-1].kind == "word":
            kind = "stop"
        self.add(kind, meaning, start, end)

    def _compound(self, kind: str, match: re.Match[str], start: int, end: int) -> None:
        parts: list[tuple[str, str]] = []
        if kind == "text":
            self.scan(*match.span("text"), "text")
        elif kind == "calculation":
            inner = _Lexer(self.text, self.units)
            inner.scan(*match.span(kind), "prose")
            self.calculations += [Token("stop", ".", start, start), *inner.tokens]
        elif kind == "environment":
            name = match["environment"]
            bracket = "open" if match["edge"] == "begin" else "close"
            parts = [(bracket, name) if name in GRIDS else ("soft", "\\\\")]
        elif kind == "power":
            parts = [("op", "^")]
        elif kind == "vulgar":
            top, bottom = unicodedata.normalize("NFKC", match[kind]).split("⁄")
            parts = [("cmd", "frac"), *_braced(top), *_braced(bottom)]
        elif kind == "superscript":
            parts = [("op", "^"), *_braced(match[kind].translate(_SUPERSCRIPT))]
        else:
            parts = [("op", "_"), *_braced(match[kind].translate(_SUBSCRIPT))]
        for part in parts:
            self.add(*part, start, end)


def _braced(text: str) -> list[tuple[str, str]]:
    inner = [(_kind_of(piece), piece) for piece in re.findall(r"\d+|.", text)]
    return [("open", "{"), *inner, ("close", "}")]


def _kind_of(piece: str) -> str:
    if piece.isdigit():
        return "num"
    return "var" if piece.isalpha() else "op"
