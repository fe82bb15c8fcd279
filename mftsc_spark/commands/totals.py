"""What one run's counts/, or several runs', come to under today's topics."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mftsc_spark.features.documents import STATUS_NAMES
from mftsc_spark.model import TopicModel

type Counts = NDArray[np.int64]
NOWHERE, IGNORED = -1, -2  # in place of a topic's number


@dataclass(frozen=True)
class Homes:
    """Where a model puts the rows that were written with any id. The arrays are by id, with null last."""

    k: int
    topics: Counts  # numbers in `model.topics`
    subtopics: Counts  # ids; null's where that subtopic has gone

    @classmethod
    def of(cls, model: TopicModel) -> Self:
        numbers = {topic.cluster_id: number for number, topic in enumerate(model.topics)}
        null, places = model.history.next_id, model.correction.places
        ignored = {*model.guidance.by_id("ignore"), *(key for key, place in places.items() if not place)}
        topics, subtopics = np.full(null + 1, NOWHERE), np.full(null + 1, null)
        for key, topic in model.id_map().items():
            if topic in numbers:
                topics[key] = numbers[topic]
            elif key in ignored or model.history.heirs.get(key) in ignored:
                topics[key] = IGNORED
            if place := places.get(key):
                subtopics[key] = place[1]
        return cls(len(numbers), topics, subtopics)

    def numbers(self, counts: pa.Table) -> Counts:
        """A row follows its subtopic, or else its topic. One that has neither today has no topic."""
        topics = self.topics[self.places(counts["subtopic_id"])]
        return np.where(topics == NOWHERE, self.topics[self.places(counts["cluster_id"])], topics)

    def places(self, ids: pa.ChunkedArray) -> Counts:
        """A backfill may have given out ids that the model knows nothing of."""
        null = len(self.topics) - 1
        return np.minimum(ids.fill_null(null).to_numpy(), null)


@dataclass(frozen=True)
class Totals:
    statuses: Counter[str]
    sizes: Counts  # by topic number
    thousandths: Counts  # the sum of each topic's scores
    subtopic_sizes: Counts  # by id
    days: dict[date, Counts]  # the sizes on each

    @classmethod
    def of(cls, counts: pa.Table, homes: Homes) -> Self:
        subtopics, rows = homes.places(counts["subtopic_id"]), counts["rows"].to_numpy()
        topics = homes.numbers(counts)
        has_topic = topics >= 0

        by_status = counts.group_by("status").aggregate([("rows", "sum")])
        statuses = Counter(
            dict(zip(by_status["status"].to_pylist(), by_status["rows_sum"].to_pylist(), strict=True))
        )
        ignored, assigned = int(rows[topics == IGNORED].sum()), int(rows[has_topic].sum())
        statuses["ignored"] += ignored
        statuses["no_topic"] += statuses["assigned"] - assigned - ignored
        statuses["assigned"] = assigned

        def sums(keys: Counts, values: Counts, length: int, chosen: NDArray[np.bool_] = has_topic) -> Counts:
            return np.bincount(keys[chosen], values[chosen], length).astype(np.int64)

        days = counts["day"].combine_chunks().dictionary_encode()
        day_numbers = days.indices.fill_null(-1).to_numpy()
        by_day = sums(
            day_numbers * homes.k + topics,
            rows,
            len(days.dictionary) * homes.k,
            has_topic & (day_numbers >= 0),
        ).reshape(len(days.dictionary), homes.k)
        return cls(
            statuses,
            sums(topics, rows, homes.k),
            sums(topics, counts["thousandths"].to_numpy(), homes.k),
            sums(homes.subtopics[subtopics], rows, len(homes.subtopics)),
            {day: each for day, each in zip(days.dictionary.to_pylist(), by_day, strict=True) if each.any()},
        )

    @classmethod
    def together(cls, parts: Sequence[Self]) -> Self:
        days: dict[date, Counts] = {}
        for part in parts:
            for day, sizes in part.days.items():
                days[day] = days.get(day, 0) + sizes
        return cls(
            sum((part.statuses for part in parts), Counter[str]()),
            np.sum([part.sizes for part in parts], axis=0),
            np.sum([part.thousandths for part in parts], axis=0),
            np.sum([part.subtopic_sizes for part in parts], axis=0),
            days,
        )

    @property
    def counts_by_status(self) -> dict[str, int]:
        return {status: self.statuses[status] for status in STATUS_NAMES}

    @property
    def rows_by_day(self) -> Counter[date]:
        return Counter({day: int(sizes.sum()) for day, sizes in self.days.items()})
