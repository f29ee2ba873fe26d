"""What counts as closest, right and wrong, and how sure a rate is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from microear.recognition import Result

NOT_HEARD = "not heard"
SEVERAL = "several words"


@dataclass(frozen=True)
class Verdict:
    """What became of one take of `word`."""

    word: str
    accepted: tuple[str, ...]
    closest: str | None  # the accepted word, or else the best of the longest rejected utterance
    reason: str | None  # why no single word was accepted

    @property
    def is_closest(self) -> bool:
        return self.closest == self.word

    @property
    def is_right(self) -> bool:
        return self.accepted == (self.word,)

    @property
    def is_wrong(self) -> bool:
        return any(word != self.word for word in self.accepted)


def judge(heard: Sequence[Result], word: str) -> Verdict:
    """Of several accepted words, the longest utterance is taken as the closest."""
    accepted = [result for result in heard if result.word is not None]
    longest = max(accepted or heard, key=lambda result: result.end - result.start, default=None)
    if longest is None:
        return Verdict(word, (), None, NOT_HEARD)
    words = tuple(str(result.word) for result in accepted)
    return Verdict(word, words, longest.best, SEVERAL if len(words) > 1 else longest.reason)


def share(count: int, total: int) -> str:
    return f"{count / total:.1%} ({count}/{total})" if total else "not measured"


@dataclass(frozen=True)
class Tally:
    takes: int = 0
    closest: int = 0
    right: int = 0
    wrong: int = 0

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> "Tally":
        marks = [(1, v.is_closest, v.is_right, v.is_wrong) for v in verdicts]
        return cls(*map(sum, zip(*marks, strict=True)))

    def shares(self) -> list[str]:
        return [share(count, self.takes) for count in (self.closest, self.right, self.wrong)]


@dataclass(frozen=True)
class FalseTriggers:
    count: int
    hours: float

    @property
    def per_hour(self) -> float:
        return self.count / self.hours

    @property
    def upper_bound(self) -> float:
        """The true rate is below this with 95% confidence, if triggers come at random."""
        from scipy.special import gammaincinv

        return float(gammaincinv(self.count + 1, 0.95)) / self.hours

    def __str__(self) -> str:
        return (
            f"{self.per_hour:.1f} an hour ({self.count} in {self.hours:.3g} hours; "
            f"below {self.upper_bound:.1f} an hour with 95% confidence)"
        )
