"""Two counts of the same topics, compared by the topics that stayed steady. See docs/trends.md."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc

type Floats = NDArray[np.float64]

FALSE_ALARM_RATE = 0.007  # of quiet nights, for all topics together: for spikes, for trends and for changes
CLEAR_CHANGE = 1.25  # times as many rows; less is not worth a reader's time
STEADY_WITHIN = 3  # standard deviations
WOBBLE = 0.05  # of its rows, by which even a steady topic moves
MISSING = 0.1  # of its rows, which a topic may get from other subjects when its own are missing
FIRST_SPREAD = 0.2**2  # relative variance, until several periods have shown a topic's own
LARGEST_STEP = 3  # by chance alone, its square is about this many times the mean square
FEWEST_FOR_SCATTER = 6  # topics; among fewer, the median one may well have changed
MEDIAN_SQUARE = 0.455  # of a standard normal variable
MEDIAN_ERROR = 4.7  # two standard errors of a variance estimated so, relative, at one topic


@dataclass(frozen=True)
class Comparison:
    before: Floats  # rows, for each topic
    after: Floats
    scale: float  # the steady topics' rows after, for each row before
    doubt: float  # the relative variance of `scale`

    @classmethod
    def of(cls, before: ArrayLike, after: ArrayLike, usual: float = 1) -> Self:
        """`usual` is the scale at an unchanged volume. It settles only what the topics leave open."""
        before, after = np.asarray(before, float), np.asarray(after, float)
        if not (known := before > 0).any():
            return cls(before, after, usual, 1)
        old, new = before[known], after[known]
        ratios = np.sort((new + 0.5) / (old + 0.5))
        middle = np.clip(usual, ratios[(len(old) - 1) // 2], ratios[len(old) // 2])
        scale, doubt = _settled(old, new, float(middle))
        # When most topics are missing, the few that bring their usual rows are the steady ones.
        above = _deviations(old, new, scale) > STEADY_WITHIN
        if new[above].sum() > (0.5 if above.sum() > 1 else 0.8) * new.sum():
            theirs = new[above].sum() / old[above].sum()
            is_usual, rest_are_missing = CLEAR_CHANGE * theirs > usual, scale < MISSING * theirs
            if theirs < CLEAR_CHANGE * usual and (is_usual or rest_are_missing):
                scale, doubt = _settled(old, new, theirs)
        return cls(before, after, scale, doubt)

    @property
    def expected(self) -> Floats:
        return self.scale * self.before

    @cached_property
    def scatter(self) -> float:
        """The median topic's relative variance about `scale`, beyond what chance may give a Poisson count."""
        both = (self.before > 0) & (self.after > 0)
        if both.sum() < FEWEST_FOR_SCATTER:
            return 0
        old, new = self.before[both], self.after[both]
        poisson = (1 / old + 1 / new) * (1 + MEDIAN_ERROR / np.sqrt(len(old)))
        excess = np.log(new / (self.scale * old)) ** 2 / MEDIAN_SQUARE - poisson
        return max(float(np.quantile(excess, 0.5, method="lower")), 0)

    def variance(self, spread: ArrayLike) -> Floats:
        """Relative, and beyond a Poisson count's, for topics whose history shows this `spread`."""
        return self.doubt + np.maximum(spread, self.scatter)

    def rises(self, factor: float, chance: float, spread: ArrayLike = 0) -> NDArray[np.bool_]:
        """By `factor` or more, and further than goes by `chance`."""
        luck = chance_of(self.after, self.before, self.scale, self.variance(spread))
        return (self.after >= factor * self.expected) & (luck < chance)

    def falls(self, factor: float, chance: float, spread: ArrayLike = 0) -> NDArray[np.bool_]:
        return type(self)(self.after, self.before, 1 / self.scale, self.doubt).rises(factor, chance, spread)


def chance_of(rows: Floats, earlier: Floats, scale: ArrayLike, spread: ArrayLike) -> Floats:
    """Of at least `rows`, where `scale` times the `earlier` rows are expected.

    An F-test of two rates, each count worth the less for its half of the relative variance `spread`.
    With none, it is the exact test for Poisson counts.
    """
    half, seen = np.asarray(spread) / 2, rows.clip(1e-9)
    worth, earlier_worth = 1 / (1 / seen + half), 1 / (1 / (earlier + 1) + half)
    odds = worth * (earlier + 1) * np.asarray(scale) / (seen * earlier_worth)
    return np.where(rows > 0, betainc(worth, earlier_worth, odds / (1 + odds)), 1)


def spread_of(counts: Floats, volumes: Floats) -> Floats:
    """Each topic's relative variance from one period to the next, beyond that of a Poisson count.

    Both are (topics, periods), and a volume of 0 leaves that count out. It goes by the steps between
    neighbours, less the largest, so that a trend or a jump does not hide itself. Few periods say little about
    one topic, so it is taken to vary at least as the median topic does.
    """
    periods = (volumes > 0).sum(axis=1, keepdims=True)
    counts = counts * (volumes > 0)
    expected = counts.sum(axis=1, keepdims=True) / volumes.sum(axis=1, keepdims=True).clip(1e-12) * volumes
    left, right = expected[:, :-1], expected[:, 1:]
    # Given a pair's sum, each of its counts is binomial if there is no spread.
    pair, share = counts[:, :-1] + counts[:, 1:], left / (left + right).clip(1e-12)
    poisson = pair * share * (1 - share)
    excess = ((counts[:, :-1] - pair * share) ** 2 - poisson) * (poisson > 0)
    kept = (poisson > 0) & (excess < excess.max(axis=1, keepdims=True, initial=0))
    own = (excess * kept).sum(axis=1) / (2 * poisson**2 * kept).sum(axis=1).clip(1)
    own *= 1 + LARGEST_STEP / kept.sum(axis=1).clip(1)
    tells = kept.any(axis=1)
    least = max(float(np.median(own[tells])), 0) if tells.any() else 0
    return np.maximum(own, least) + FIRST_SPREAD / periods[:, 0].clip(1)


def _settled(before: Floats, after: Floats, scale: float) -> tuple[float, float]:
    """The scale of the topics that agree with this one, and its relative variance."""
    doubt = 1.0
    for _ in range(3):
        steady = np.abs(_deviations(before, after, scale)) < STEADY_WITHIN
        if not steady.any():
            return scale, WOBBLE**2
        old, new = before[steady].sum(), max(after[steady].sum(), 0.5)
        scale, doubt = new / old, 1 / old + 1 / new
    return scale, doubt


def _deviations(before: Floats, after: Floats, scale: float) -> Floats:
    """A square root gives counts of every size the same variance."""
    expected = scale * before
    return 2 * (np.sqrt(after) - np.sqrt(expected)) / np.sqrt(1 + scale + WOBBLE**2 * expected)
