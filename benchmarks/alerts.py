"""Whether an update catches a small new class, and keeps quiet without it, with no JVM: FILE [TRIALS]

In each trial one class is held out. A quarter of the other rows are the night, and the rest are history.
The class is caught if, added as 1% of the night, it has most of the examples of an alert.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from labelled import assigned, everything, fitted, read, watched

from mftsc_spark.alerts.lookout import Lookout
from mftsc_spark.ancestry import Ancestry
from mftsc_spark.commands.comparing import changes_since
from mftsc_spark.commands.spiking import spikes_by_run
from mftsc_spark.features.sample import SAMPLE_LETTERS
from mftsc_spark.report.trends import Timeline
from mftsc_spark.report.wording import tally
from mftsc_spark.updating import update


def counted(model, texts):
    """Its topics with their sizes in these texts."""
    sizes, parts = (Counter(assigned(model, texts, each).tolist()) for each in ("cluster_id", "subtopic_id"))
    return [
        topic.but(
            size=sizes[topic.cluster_id],
            subtopics=[each.but(size=parts[each.subtopic_id]) for each in topic.subtopics],
        )
        for topic in model.topics
    ]


def trending(topics, days):
    """The names of those that are rising or falling. Each day has the topics with their sizes in it."""
    counts = [[topic.size for topic in each] for each in zip(*days, strict=True)]
    trends = Timeline("day", [""] * len(days), counts, [0] * len(topics)).trends
    return [
        topic.name for topic, each in zip(topics, trends, strict=True) if each and each.direction != "steady"
    ]


def trial(texts, classes, new, random):
    others = random.permutation(np.flatnonzero(classes != new))
    night, history = np.split(texts[others], [len(others) // 4])
    added = random.permutation(texts[classes == new])[: len(night) // 100]
    first = fitted(history)
    lookout, _ = watched(Lookout.none(), first, history, are_new=False)

    fit = update(everything(night), Ancestry.of(first))
    before, topics = counted(first, history), counted(fit.model, night)
    sizes = [np.array([topic.size for topic in each]) for each in (before, topics)]
    false = [
        each.name
        for each in watched(lookout, fit.model, night, earlier=first)[1] + spikes_by_run(sizes, topics, 5)
    ]
    false += trending(topics, [*(counted(first, day) for day in np.array_split(history, 3)), topics])
    false += filter(None, [tally(changes_since(first, before, fit, topics))])

    night = np.r_[night, added]
    _, alerts = watched(lookout, update(everything(night), Ancestry.of(first)).model, night, earlier=first)
    ids = {text[:SAMPLE_LETTERS] for text in added}
    return any(
        2 * sum(each.id in ids for each in alert.examples) > len(alert.examples) for alert in alerts
    ), false


if __name__ == "__main__":
    texts, classes = read(Path(sys.argv[1]))
    names = np.unique(classes)
    results = []
    for number in range(int(sys.argv[2]) if sys.argv[2:] else len(names)):
        results.append(
            trial(texts, classes, names[number % len(names)], np.random.default_rng(1000 + number))
        )
        print(names[number % len(names)], *results[-1], flush=True)
    caught, false = (sum(map(bool, each)) for each in zip(*results, strict=True))
    print(
        f"Of {len(results)} trials: {caught} caught; {false} quiet nights had an alert, a trend or a change"
    )
