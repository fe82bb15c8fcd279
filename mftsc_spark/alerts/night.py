"""What the pass counts beside assigning. Any two parts of a night add up to the same whole."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.alerts.hashing import Words
from mftsc_spark.alerts.sketch import Sketch
from mftsc_spark.text.tokenizer import TokenizedTexts
from mftsc_spark.topics.predictor import Prediction
from mftsc_spark.topics.topic import Topic
from mftsc_spark.topics.tree import Level, TopicTree

LEAST_PAST = 0.25  # of a model's rows


@dataclass(frozen=True)
class Night:
    new: Sketch
    older: Sketch  # the rows of the input that are not new
    subtopics: Counter[int]  # the new rows of each, by its number
    rows: int = 0  # all that were read, with or without text

    @classmethod
    def none(cls) -> Self:
        return cls(Sketch.none(), Sketch.none(), Counter())

    @classmethod
    def of(cls, tokenized: TokenizedTexts, found: Prediction, is_new: NDArray[np.bool_]) -> Self:
        words, placed = Words.of(tokenized, found.is_outlandish), found.subtopic[is_new & ~found.is_foreign]
        numbers, rows = np.unique(placed[placed >= 0], return_counts=True)
        subtopics = Counter(dict(zip(numbers.tolist(), rows.tolist(), strict=True)))
        return cls(Sketch.of(words.take(is_new)), Sketch.of(words.take(~is_new)), subtopics)

    def rows_by_subtopic(self, count: int) -> NDArray[np.float64]:
        return np.array([self.subtopics[number] for number in range(count)], float)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.new + other.new,
            self.older + other.older,
            self.subtopics + other.subtopics,
            self.rows + other.rows,
        )


def usual_rows(
    topics: list[Topic], tree: TopicTree, night: Night, *, has_learned: bool
) -> NDArray[np.float64]:
    """Each subtopic's before tonight, from a model's topics. If it has little else, tonight's stand in."""
    sizes = {each.subtopic_id: each.size for topic in topics for each in topic.subtopics}
    rows = np.array([sizes.get(key, 0) for key in tree.ids(Level.SUBTOPIC).tolist()], float)
    before = (rows - night.rows_by_subtopic(len(rows))).clip(0)
    return before if has_learned and before.sum() >= LEAST_PAST * rows.sum() else rows
