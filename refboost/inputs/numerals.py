"""Numbers as people write them: 1.5, 1,5, 1'250.00, (30), 12%, CHF 5.50, 70 kg."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from refboost.inputs.columns import Mark

PLAIN_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.I | re.A)

# Other letters before a number make a code, such as A1 or SKU 12.
_CURRENCY_CODES = frozenset(
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY "  # noqa: SIM905
    "KES KRW MXN MYR NGN NOK NZD PHP PKR PLN RMB RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR "
    "Fr. Rs Rs. Rp kr kr. zł Kč".split()
)
_PARTS = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[^\d\s+,.-]{1,4}\.??)?\s?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?[.,]?)(?P<exponent>[eE][-+]?[0-9]{1,4})?"
    r"(?P<gap>\s?)(?P<after>[^\d\s.,+-][^\s\d]{0,11}[23]?)?"
)
_UNIT = re.compile(r"(?!(st|nd|rd|th)$)°?[^\W\d_]*[23]?(/[^\W\d_]+[23]?)?\.?")


def _grammar(mark: str, groups: str) -> re.Pattern[str]:
    """Digits in threes, or in India's twos and a last three, and then the decimals."""
    grouped = rf"[1-9]\d{{0,2}}([{groups}])(?:(?:\d{{3}}\1)*|(?:\d\d\1)+)\d{{3}}"
    return re.compile(rf"(?:\d*|{grouped})(?:[{mark}]\d*)?")


_GRAMMARS: dict[Mark, re.Pattern[str]] = {".": _grammar(".", ",'’ "), ",": _grammar(",", ".'’ ")}
_TO_PLAIN = {".": str.maketrans("", "", ",'’ "), ",": str.maketrans(",", ".", ".'’ ")}


class Numeral(NamedTuple):
    sign: str
    digits: str
    exponent: str
    unit: str
    marks: tuple[Mark, ...]  # the decimal marks under which the digits are a number

    def plain(self, mark: Mark) -> str:
        return self.sign + self.digits.translate(_TO_PLAIN[mark]) + self.exponent

    @property
    def is_ambiguous(self) -> bool:
        """As 1.200 and 1,500 are."""
        return len(self.marks) == 2 and self.plain(".") != self.plain(",")

    @property
    def is_amount(self) -> bool:
        """Whether it is surely a number. With a word for a unit, as in 2 door, it may be a name."""
        return self.unit in ("", "%") or is_currency(self.unit)


def numeral_of(text: str) -> Numeral | None:
    """The parts of a number, or None for any other text.

    Spec: INPUT-NUMBERS
    """
    if text.lstrip("+-").lower() in ("inf", "infinity") and PLAIN_NUMBER.fullmatch(text):
        return Numeral(text, "", "", "", (".", ","))
    text = text.replace("−", "-").replace("–", "-")
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1]
    elif text.endswith("-") and text[-2:-1].isdigit():  # and a ledger's
        text = "-" + text[:-1]
    if not (found := _PARTS.fullmatch(text)):
        return None
    sign, before, inner_sign, digits, exponent, gap, after = found.groups("")
    if before and digits[0] == "." and before + "." in _CURRENCY_CODES:
        before, digits = before + ".", digits[1:]
    if (sign and inner_sign) or (before and (after or not is_currency(before))):
        return None
    if after and not (after == "%" or is_currency(after) or _is_unit(after, gap)):
        return None
    marks = tuple(mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(digits))
    if exponent and len(marks) == 2:  # nobody groups the digits of 1.234e5
        marks = tuple(mark for mark in marks if mark in digits) or marks
    return Numeral(sign or inner_sign, digits, exponent, before or after, marks) if marks else None


def is_currency(unit: str) -> bool:
    return unit in _CURRENCY_CODES or (unit != "" and unicodedata.category(unit[-1]) == "Sc")


def _is_unit(word: str, gap: str) -> bool:
    is_code = not gap and len(word) == 1 and word.isupper()  # as seat 12A is
    return not is_code and _UNIT.fullmatch(word) is not None


def unit_key(unit: str) -> str:
    """What 1 year and 2 years share. Short units keep their s: ms is not m."""
    return unit.removesuffix("s") if len(unit) > 3 or unit in ("lbs", "kgs", "hrs", "yrs") else unit


def marks_settled(numerals: Iterable[Numeral]) -> set[Mark]:
    """The decimal marks that some of the numerals cannot do without."""
    return {numeral.marks[0] for numeral in numerals if len(numeral.marks) == 1}
