"""Numbers in running text, each read whole: with its sign, groups, fraction, power and scale."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from shipworthy.formats.folding import fold

_LONGEST = 1000
"""Characters in one number."""
_WORDS = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9}
_WORDS |= {"trillion": 12, "mn": 6, "mio": 6, "bn": 9, "mrd": 9, "tn": 12, "millionen": 6}
_WORDS |= {"millone": 6, "millón": 6, "milliard": 9, "milliarde": 9, "milliarden": 9}
_SIGNS = {"k": 3, "m": 6, "b": 9, "t": 12, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_SCALES = _WORDS | _SIGNS
_SCALE_WORD = rf"""(?: [ -]? (?i: {"|".join(_WORDS)} ) s?\b | [kKMB]\b
                     | [百万萬亿億] | 千(?![米克瓦卡焦赫伏]) )"""
_CURRENCY = r"(?: [A-Z]{0,2} [$¢£¥\u20a0-\u20cf] | \b[A-Z]{3} | \bRs\.? ) \ ?"
_NUMBER = rf"""(?x)
    (?P<minus> (?: (?<![A-Za-z0-9)%]) - | (?<!\S) — | (?<=[=({{]\ ) -\  | (?<=[=({{]) -\  ) \**
              | (?<!\d\ ) \b (?i: minus|negative ) \  )?
    (?P<currency> {_CURRENCY} (?P<owed> (?<![A-Z]) - )? | (?<![A-Za-z^\d]) (?<!\^-|[A-Za-z\d]_) )
    (?: (?P<odd> π (?=\ ?/) | [√∛] \ ? \(? [\d.]*\d \)?
               | \d+ (?: \.\d+ )? \ ? (?: π | [√∛] \ ? \(? \d+ \)? )
               | \d+ (?: :\d+ )+ | \d+ (?: /\d+ ){{2,}} | \d{{4}}-\d\d-\d\d )
        (?: \ ?/\ ? \d+ )?
      | (?: (?P<whole> \d+ ) \  (?= \d\d?/\d{{1,2}} (?!\d) ) )?
        (?P<digits> [1-9]\d{{0,2}} (?: [ '] \d{{3}} (?!\d) )+ (?: [.,]\d+ )?
                  | \d+ (?: [.,]\d+ )* | (?<![\w.]) \.\d+ )
        (?: (?: [eE] | \ ?[x×*·⋅]\ ? 10\^ ) (?P<exponent> [-+]?\d+ ) (?!\w)
          | \^ (?P<power> [-+]?\d+ (?: \.\d+ )? | [\w(] [\w/]* \)? )
          | \ ?/\ ? (?P<divisor> \d+ (?: [.,]\d+ )* | [π√] \d* ) )?
        (?P<scale> {_SCALE_WORD}+ | (?P<letter> \ ?[mbKMBT]\b ) )? )
"""
_PLAIN = (
    (r"\d+(\.\d+)?|\.\d+", "", "."),
    (r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?", ",", "."),  # also in lakhs: 2,40,000
    (r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?|\d+,\d+", ".", ","),
)
"""Ways to write digits, each with its mark for groups and its mark for decimals."""
_REWRITES = (
    (r"\{([,.])\}", r"\1"),
    (r"\\([$%])", r"\1"),
    (r"\\!|\\left|\\right", ""),
    (r"\\[,;: ]", " "),
    (r"\\(?:text|mathrm|textbf|mathbf|boxed)\{([^{}]*)\}", r"\1"),
    (r"\\times|\\cdot", "×"),
    (r"\\[()]|(?<=\d)(\*\*|\$)(?= [A-Za-z])", ""),
    (r"[\d.]{0,20}\\(overline|bar)\{?\d+\}?", "√0"),
    (r"-\((\\[dtc]?frac[^()]*)\)", r"-\1"),
    (r"  +", " "),
    (r"\\pi", "π"),
    (r"\^\{?(\\circ|\\prime|o\b|st|nd|rd|th)\}?", "°"),
    (r"\\sqrt(?:\[\d+\])?\{([^{}]*)\}|\\?sqrt\(?(\d+)\)?", r"√\1\2"),
    (r"\^[{(]([-+]?\w+)[})]", r"^\1"),
    (r"\^\{([^{}]*)\}", r"^(\1)"),
    (r"(?<=\d)\*\*(?=-?\d)", "^"),
    (r"(?<=\d) ?(?=\\[dtc]?frac)", " "),
    (r"\\[dtc]?frac(?:\{ ?(-?[\d.,]+) ?\}|(\d))(?:\{ ?([\d.,]+) ?\}|(\d))", r"\1\2/\3\4"),
    (r"\\[dtc]?frac(?:\{(?:[^{}]|\{[^{}]*\})*\}){2}", "√0"),  # any other is not a plain number
)
_RAISED = re.compile(r"[⁺⁻]?[²³¹⁰⁴-⁹]+|[¼-¾⅐-⅞]")
_UNSPACED_LIST = re.compile(r", (?<=\d, )\d+,(?=\d\d?\b)")  # 1, 2,3
_next_digit = re.compile(r"[\d√∛π]").search
_LONGEST_PREFIX = len("negative US$ -.")
_SWAP_MARKS = str.maketrans(",.", ".,")


class Numeral(NamedTuple):
    value: Decimal | None
    """None where digits make no plain number, as in √2, 3:30 or 1.2.3."""
    text: str


def pieces(text: str, decimal_comma: bool = False) -> Iterator[str | Numeral]:
    """A text cut into its numbers and what stands between them."""
    text, end = _plain_notation(text, decimal_comma), 0
    held: Numeral | None = None
    unit = 0
    # Trying the whole pattern at every letter would take most of the time.
    while (digit := _next_digit(text, end)) and (
        found := _number().search(text, max(end, digit.start() - _LONGEST_PREFIX))
    ):
        between, numeral, scale = text[end : found.start()], _numeral(found), _scale(found)
        end = found.end()
        # As in "3 million 500 thousand" and 1万2000.
        is_rest = between in ("", " ") and (scale or not between) and not found["minus"]
        if held and held.value and numeral.value and is_rest and 1 <= numeral.value < unit:
            total = held.value + numeral.value.copy_sign(held.value)
            numeral = Numeral(total, held.text + between + numeral.text)
        else:
            yield from (held, between) if held else (between,)
        held, unit = numeral, 10**scale
    yield from (held, text[end:]) if held else (text,)


def numerals_in(text: str, decimal_comma: bool = False) -> list[Numeral]:
    """The numbers that a text states. A citation such as [1] is one only if there is no other."""
    if text.isdecimal() and len(text) <= _LONGEST:
        return [Numeral(Decimal(text), text)]
    uncited = re.sub(r"\[\^?\d{1,3}(?:[,;–-] ?\d{1,3})*\]|【[^【】]*】", " ", text)
    for reading in dict.fromkeys((uncited, text)):
        if found := [p for p in pieces(reading, decimal_comma) if isinstance(p, Numeral)]:
            return found
    return []


def with_whole_numbers(phrase: str, is_float: bool) -> re.Pattern[str] | None:
    """Finds a folded phrase where the numbers at its ends are no parts of others, if it has any."""
    opens = re.match(r"[$£€¥]?\d", phrase)
    closes = re.search(r"(?<![^\W\d])(?<!\d)\d+\Z", phrase)
    if not (opens or closes):
        return None
    before = after = ""
    if opens:
        before = (
            r"(?<!\d)(?<![\d\s]\.)(?<!^\.)(?<!\d[,/'])(?<!\d (?=\d{3}(?!\d)))(?<!(?<![\w)%])-)0*"
        )
    if closes and re.search(r"\.\d+\Z", phrase):  # 3.12 is in version 3.12.1
        after = "0*" * is_float + r"(?!\d)"  # and 19.9 is 19.90, unless it was typed as text
    elif closes:
        after = r"(?:[.,]00?)?(?![\d²³¹⁰⁴-⁹¼-¾]|[.,/']\d| \d{3}(?!\d))"
    scale = rf"(?!(?x:{_SCALE_WORD}))" if closes else ""
    return re.compile(before + re.escape(phrase) + after + scale)


def _plain_notation(text: str, decimal_comma: bool) -> str:
    """LaTeX, raised digits and other scripts' marks, written as `_NUMBER` knows them."""
    if not (text := fold(text)).isascii():
        text = _RAISED.sub(_lowered, text).translate({0x2044: "/", 0x66B: ".", 0x66C: ","})
    if any(mark in text for mark in ("\\", "{,}", "{.}", "^", "**", "sqrt")):
        for pattern, plain in _REWRITES:
            text = re.sub(pattern, plain, text)
    if decimal_comma:
        return text.translate(_SWAP_MARKS)
    return _UNSPACED_LIST.sub(r"\g<0> ", text)


def _lowered(found: re.Match[str]) -> str:
    text = fold(normalize("NFKC", found[0]))
    if "⁄" not in text:
        return f"^{text}"
    return f" {text}" if found.string[found.start() - 1 : found.start()].isdecimal() else text


def _numeral(found: re.Match[str]) -> Numeral:
    try:
        value = None if found["odd"] or len(found[0]) > _LONGEST else _value(found)
    except (ValueError, ArithmeticError):
        value = None
    return Numeral(value, found[0])


def _value(found: re.Match[str]) -> Decimal:
    value = _digits(found["digits"])
    if exponent := found["exponent"]:
        value = Decimal(f"{value}e{exponent}")
    if found["power"]:
        value **= Decimal(found["power"])
    if found["divisor"]:
        value /= _digits(found["divisor"])
    if found["whole"]:
        value += Decimal(found["whole"])
    if scale := _scale(found):
        value = value.scaleb(scale)
    if abs(value.adjusted()) > _LONGEST:
        raise ValueError
    return value.copy_negate() if found["minus"] or found["owed"] else value


def _digits(text: str) -> Decimal:
    if " " in text or "'" in text:
        return Decimal(re.sub("[ ']", "", text).replace(",", "."))
    for pattern, group, point in _PLAIN:
        if re.fullmatch(pattern, text):
            return Decimal(text.replace(group, "").replace(point, "."))
    raise ValueError


def _scale(found: re.Match[str]) -> int:
    """The power of ten that follows a number. $5m is five million, and 5m is a length."""
    if not found["scale"] or (found["letter"] and not found["currency"]):
        return 0
    names = re.findall(r"[a-zó]+|[^ -]", found["scale"].lower())
    return sum(_SCALES.get(name.removesuffix("s"), 0) for name in names)


@cache
def _number() -> re.Pattern[str]:
    return re.compile(_NUMBER)
