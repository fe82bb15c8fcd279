"""Updates beside a fresh fit, with no JVM: FILE

First a fit on two fifths of the rows and three updates. Then thirty updates on a drifting corpus, in which a
quarter of the classes fade out, one after another, and another quarter fade in.
"""

import sys
import time
from pathlib import Path

import numpy as np
from labelled import assigned, f_and_nmi, fitted, print_header, print_row, read, updated, watched

from mftsc_spark.alerts.lookout import Lookout

NIGHTS, FADE, FIRST, JUDGED = 30, 5, 10, 10  # nights; the first fit has as many rows as FIRST of them


def in_four(texts, classes):
    k, size = len(set(classes)), len(texts) * 2 // 5
    model = fitted(texts[:size], k=k)
    published = [assigned(model, texts[:size])]
    for night in np.array_split(texts[size:], 3):
        model = updated(night, model)
        published.append(assigned(model, night))
    found = np.concatenate(published), assigned(model, texts), assigned(fitted(texts, k=k), texts)
    scores = (f_and_nmi(classes, each)[0] for each in found)
    print("F as published {:.3f}, of the last model {:.3f}, of one fit on all {:.3f}".format(*scores))


def dealt(classes, random):
    """Each row's night: from 1 for an update, less for the first fit, and NaN for one that is left out."""
    nights, names = random.integers(1 - FIRST, NIGHTS + 1, len(classes)).astype(float), np.unique(classes)
    moving = random.permutation(names)[: len(names) // 4 * 2].reshape(-1, 2)
    for start, pair in zip(np.linspace(0, NIGHTS - JUDGED - FADE, len(moving)), moving, strict=True):
        is_after = random.random(len(classes)) < (nights - start) / FADE
        nights[(classes == pair[0]) & is_after] = nights[(classes == pair[1]) & ~is_after] = np.nan
    return nights


def drifting(texts, classes):
    nights = dealt(classes, np.random.default_rng(0))
    model = fitted(texts[nights <= 0], k=len(set(classes[nights <= 0])))
    first, (lookout, _) = model, watched(Lookout.none(), model, texts[nights <= 0], are_new=False)
    print_header("Update", "Topics", "Seconds", "Model, MB", "Term counts, MB")
    for night in range(1, NIGHTS + 1):
        start, rows = time.process_time(), texts[nights == night]
        earlier, model = model, updated(rows, model, lookout.issues)
        lookout, _ = watched(lookout, model, rows, earlier=earlier)
        sizes = sum(map(len, model.stored.files().values())), len(lookout.data)
        if night == 1 or night % 10 == 0:
            seconds = f"{time.process_time() - start:.1f}"
            print_row(night, len(model.topics), seconds, *(f"{each / 1e6:.2f}" for each in sizes))
    texts, classes = texts[nights > NIGHTS - JUDGED], classes[nights > NIGHTS - JUDGED]
    models = model, fitted(texts, k=len(set(classes))), first
    scores = (f_and_nmi(classes, assigned(each, texts))[0] for each in models)
    print(
        "F on the last ten nights: updated {:.3f}, a fresh fit {:.3f}, the first model {:.3f}".format(*scores)
    )


if __name__ == "__main__":
    texts, classes = read(Path(sys.argv[1]))
    order = np.random.default_rng(0).permutation(len(texts))
    in_four(texts[order], classes[order])
    drifting(texts[order], classes[order])
