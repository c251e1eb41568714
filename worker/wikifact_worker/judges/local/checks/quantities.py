"""Numbers with their units, versions and times of day, as prose and code write them."""

import math
from dataclasses import dataclass
from itertools import zip_longest

import regex

from wikifact_worker.judges.local.checks.words import words

_DAY = 86_400
_UNIT_NAMES = {
    ("time", 1e-9): "ns nanos nanosecond nanoseconds",
    ("time", 1e-6): "us µs micros microsecond microseconds",
    ("time", 1e-3): "ms msec millis millisecond milliseconds",
    ("time", 1): "s sec secs second seconds",
    ("time", 60): "m min mins minute minutes",
    ("time", 3600): "h hr hrs hour hours",
    ("time", _DAY): "d day days night nights",
    ("time", 7 * _DAY): "week weeks",
    ("time", 14 * _DAY): "fortnight",
    ("time", 30 * _DAY): "month months",
    ("time", 365 * _DAY): "year years",
    ("size", 1): "byte bytes",
    ("size", 2**10): "kb kib ki kilobyte kilobytes",
    ("size", 2**20): "mb mib mi megabyte megabytes",
    ("size", 2**30): "g gb gib gi gigabyte gigabytes",
    ("size", 2**40): "tb tib terabyte terabytes",
    ("frequency", 1): "hz",
    ("frequency", 1e3): "khz",
    ("frequency", 1e6): "mhz",
    ("frequency", 1e9): "ghz",
    ("share", 0.01): "% percent pct",
    ("length", 1e-3): "mm",
    ("length", 1e-2): "cm",
    ("length", 1): "metre metres meter meters",
    ("length", 1e3): "km kilometre kilometres kilometer kilometers",
}
UNITS = {name: unit for unit, spelled in _UNIT_NAMES.items() for name in spelled.split()}
# In a key these are more often a minimum, a variable or a loop counter than a unit.
_NOT_IN_KEYS = frozenset({"m", "min", "d", "h", "g", "mi", "ki", "mm", "%", "us"})
# What a number without a unit counts in code.
_BARE_UNITS = {
    "time": (1, 1e-3, _DAY),
    "size": (1,),
    "frequency": (1,),
    "share": (1,),
    "length": (1,),
}
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED: dict[str, float] = {word: value for value, word in enumerate(_SMALL.split())}
_SPELLED |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_SPELLED |= {"twice": 2, "a dozen": 12}
_FRACTIONS = {"half": 1 / 2, "a third of": 1 / 3, "a quarter of": 1 / 4, "quarter of": 1 / 4}
_SPELLED |= {f"{part} {a}": value for part, value in _FRACTIONS.items() for a in ("a", "an")}
_MULTIPLES = {"k": 1e3, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_DIGITS = r"\d{1,18}(?:_\d{1,6}|,\d{3}(?!\d)){0,6}(?:\.\d{1,18})?(?:[eE]-?\d{1,2})?"
_FACTOR = rf"\d{{1,4}}\ ?\*\*\ ?[1-6]?\d(?!\d)|{_DIGITS}"
_QUANTITY = regex.compile(
    rf"""(?ix)(?<![\d_]|\d\.|\p{{L}}(?<!\bv|\bpt?))(?:
        (?P<dotted>\d{{1,9}}(?:\.\d{{1,9}}){{2,5}}|\d{{4}}-\d\d-\d\d)
      | (?P<hour>[012]?\d)(?::(?P<minute>[0-5]\d)(?!\d)\ ?(?P<half>[ap]m\b)?|\ ?(?P<half>[ap]m\b))
      | (?P<named>midnight|noon)\b
      | (?:0x(?P<hex>[\da-f]{{1,16}})\b
          | (?P<factor>{_FACTOR})(?:\ ?[*×]\ ?(?P<factor>{_FACTOR})){{0,5}}
            (?:\ ?<<\ ?(?P<shift>\d\d?))?
          | \b(?!one\b(?:\ (?:of|in|that|another)\b|[.,]|$))(?P<word>\L<spelled>)
            (?:-(?P<word>\L<spelled>))?\b
          | (?<=\b(?:for|after|within|than|under|of|to|in|is|are|inside|lasts?)\ )
            an?(?=\ \L<long_units>\b))
        (?:\ ?(?P<multiple>\L<multiples>)\b)?
        (?:(?:\ (?:idle|more|full|whole|calendar)\ |[ .-]|\ ?\*\ ?time\.|,\ (?:Time|Chrono)Unit\.)?
            (?P<unit>\L<units>)(?!\p{{L}}))?
        (?P<and_a_half>\ and\ a\ half\b)?
    )""",
    spelled=_SPELLED,
    multiples=_MULTIPLES,
    units=UNITS,
    long_units=[name for name in UNITS if len(name) > 2],
)
_KEY = regex.compile(r"(?r)[^\n,;{}\d]{0,60}\Z")
_REMARK = regex.compile(r"[^\n\d#/]{0,8}(?:#|//)([^\n\d]{0,40})")


@dataclass(frozen=True)
class Quantity:
    text: str
    start: int
    end: int
    value: float
    # time, size and the like; "dotted" for a version, date or address; None for a bare number.
    dimension: str | None = None
    scale: float = 1

    @property
    def amount(self) -> float:
        return self.value * self.scale

    def in_unit_of(self, other: "Quantity") -> str | None:
        """This amount written as the other is, if both name a unit of one dimension."""
        unit = regex.search(r"[ -]?[\p{L}%]+$", other.text)
        if (
            not unit
            or self.dimension != other.dimension
            or unit.group().strip(" -").lower() not in UNITS
        ):
            return None
        return f"{self.amount / other.scale:.6g}{unit.group()}"

    def is_shown_by(self, other: "Quantity") -> bool:
        """Equal in any unit. A version is shown by a longer one: 3.12 by 3.12.7."""
        if "dotted" in (self.dimension, other.dimension):
            pairs = zip_longest(_parts(self.text), _parts(other.text), fillvalue="")
            return all(mine in ("", theirs or "0") for mine, theirs in pairs)
        if self.dimension and other.dimension:
            return self.dimension == other.dimension and self._equals(other.amount, other.scale)
        if self.value == other.value:
            return True
        if self.dimension:
            return any(
                self._equals(other.value * s, s) for s in _BARE_UNITS.get(self.dimension, ())
            )
        return other._equals(self.value, 1) if other.dimension else False

    def _equals(self, amount: float, scale: float) -> bool:
        if math.isclose(self.amount, amount):
            return True
        if {self.scale, scale} == {30 * _DAY, 365 * _DAY}:
            return math.isclose(self.amount, amount, rel_tol=0.015)
        # A megabyte is written for both 1,000 and 1,024 kilobytes.
        steps = math.log(self.scale / scale, 1024)
        return self.dimension == "size" and math.isclose(self.value * 1000**steps, amount / scale)


def quantities(text: str, *, code: bool = False) -> list[Quantity]:
    """With `code`, a bare number takes the unit that its key or its comment names."""
    return [_quantity(found, code) for found in _QUANTITY.finditer(text)]


def unshown(wanted: list[Quantity], present: list[Quantity]) -> list[Quantity]:
    distinct = {(other.text, other.scale): other for other in present}.values()
    return [one for one in wanted if not any(one.is_shown_by(other) for other in distinct)]


def _parts(text: str) -> list[str]:
    return [part.lstrip("0") or "0" for part in regex.findall(r"\d+", text)] or [text]


def _quantity(found: "regex.Match[str]", code: bool) -> Quantity:
    place = (found.group().strip(), found.start(), found.end())
    if found["dotted"]:
        return Quantity(*place, 0, "dotted")
    if found["named"]:
        return Quantity(*place, 720 * (found["named"].lower() == "noon"), "clock")
    if found["hour"]:
        hour = int(found["hour"])
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"].lower() == "pm")
        return Quantity(*place, 60 * hour + int(found["minute"] or 0), "clock")
    value = math.prod(map(_factor, found.captures("factor")))
    if found["hex"]:
        value = int(found["hex"], 16)
    if found["word"]:
        value = sum(_SPELLED.get(word.casefold(), 0) for word in found.captures("word"))
    value += 0.5 * bool(found["and_a_half"])
    value *= 2 ** int(found["shift"] or 0) * _MULTIPLES.get((found["multiple"] or "").lower(), 1)
    unit = (found["unit"] or "").lower()
    if not unit and (code or regex.search(r"(?r)_\p{L}+\W+(?:is )?\Z", _key(found))):
        unit = _unit_nearby(found)
    # Alone, "m" is minutes, metres or thousandths of a core, and "M" is megabytes or millions.
    unit = "mb" if found["unit"] == "M" else unit
    return Quantity(*place, value, *UNITS.get(unit, (None, 1)))


def _factor(text: str) -> float:
    base, _, power = regex.sub("[_, ]", "", text).partition("**")
    return math.pow(float(base), int(power or 1))


def _key(found: "regex.Match[str]") -> str:
    key = _KEY.search(found.string[max(found.start() - 60, 0) : found.start()])
    return key.group() if key else ""


def _unit_nearby(found: "regex.Match[str]") -> str:
    remark = _REMARK.match(found.string, found.end())
    nearby = [*reversed(words(_key(found))[-3:]), *(words(remark[1]) if remark else ())]
    if "per" in nearby:
        return ""
    return next((word for word in nearby if word in UNITS and word not in _NOT_IN_KEYS), "")
