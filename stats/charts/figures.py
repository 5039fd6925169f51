"""A number on show: how it is written, and which responses lie behind it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from stats.methods.results import Estimate, Interval


@dataclass(frozen=True)
class Focus:
    """Narrows the rated responses. An empty field narrows nothing."""

    criterion: str = ""
    bot: str = ""
    rival: str = ""
    label: str = ""
    consensus: str = ""
    tag: str = ""
    seen: str = ""
    rater: str = ""
    order: str = ""
    excluded: str = ""  # "yes" widens instead: excluded raters' labels count too


# The address of the responses in focus. Documents have none.
Linker = Callable[[Focus], str] | None


class Unit(Enum):
    COUNT = auto()
    SHARE = auto()
    POINTS = auto()  # a difference of shares
    NUMBER = auto()
    SIGNED = auto()
    COEFFICIENT = auto()
    STRENGTH = auto()
    P_VALUE = auto()

    def digits(self, value: float) -> str:
        """The number without its unit."""
        scale, pattern = _PATTERNS[self]
        text = format(value * scale, pattern)
        if not text.strip("+-0."):
            text = text.lstrip("+-")
        return text.replace("-", "−")

    def write(self, value: float) -> str:
        if self is Unit.P_VALUE and value < 0.001:
            return "< 0.001"
        return self.digits(value) + {Unit.SHARE: "%", Unit.POINTS: " pts"}.get(self, "")


_PATTERNS = {
    Unit.COUNT: (1, ",.0f"),
    Unit.SHARE: (100, ".1f"),
    Unit.POINTS: (100, "+.1f"),
    Unit.NUMBER: (1, ",.2f"),
    Unit.SIGNED: (1, "+,.2f"),
    Unit.COEFFICIENT: (1, ".3f"),
    Unit.STRENGTH: (1, ".4f"),
    Unit.P_VALUE: (1, ".3f"),
}


@dataclass(frozen=True)
class Figure:
    value: float | None
    unit: Unit
    interval: Interval | None = None
    reason: str = ""  # why the value or its interval is missing
    focus: Focus | None = None

    @classmethod
    def of(cls, estimate: Estimate, unit: Unit, focus: Focus | None = None) -> "Figure":
        return cls(estimate.estimate, unit, estimate.interval, estimate.reason, focus)

    @property
    def text(self) -> str:
        return "undefined" if self.value is None else self.unit.write(self.value)

    @property
    def interval_text(self) -> str:
        return " to ".join(map(self.unit.digits, self.interval or ()))

    def __str__(self) -> str:
        return f"{self.text} ({self.interval_text})" if self.interval else self.text


def p_value(value: float) -> str:
    """As it follows the letter p: "= 0.040" or "< 0.001"."""
    return "= " * (value >= 0.001) + Unit.P_VALUE.write(value)


def reasons(figures: Iterable[Figure]) -> list[str]:
    """Why figures or intervals are missing, each said once."""
    said = (
        f"{'Undefined' if each.value is None else 'No interval'}: {each.reason.rstrip('.')}."
        for each in figures
        if each.reason
    )
    return list(dict.fromkeys(said))
