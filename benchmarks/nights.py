"""Ten nights over a moving window, and a topic that comes, goes and returns, with no JVM: FILE CLASS

Each night replaces 5% of the rows. CLASS is the label to hold out.
"""

import sys
from pathlib import Path

import numpy as np
from labelled import assigned, f_and_nmi, fitted, read

NIGHTS, IDS = 10, ("cluster_id", "subtopic_id")

if __name__ == "__main__":
    texts, classes = read(Path(sys.argv[1]))
    k, size = len(set(classes)), len(texts) * 2 // 3
    windows = [np.arange(size) + night * (size // 20) for night in range(NIGHTS + 1)]

    model, kept = fitted(texts[windows[0]], k=k), []
    for window in windows[1:]:
        earlier, model = model, fitted(texts[window], model, k=k)
        shared = texts[window[: -(size // 20)]]
        kept.append(
            [(assigned(earlier, shared, each) == assigned(model, shared, each)).mean() for each in IDS]
        )
    for column, shares in zip(IDS, np.transpose(kept), strict=True):
        print(f"Shared rows that keep their {column}: least {shares.min():.3f}, mean {shares.mean():.3f}")
    last = windows[-1]
    for name, each in (("After ten nights", model), ("A fresh fit", fitted(texts[last], k=k))):
        print("{}: F {:.3f}, NMI {:.3f}".format(name, *f_and_nmi(classes[last], assigned(each, texts[last]))))

    without = texts[windows[0]][classes[windows[0]] != sys.argv[2]]
    held_out = texts[windows[1]][classes[windows[1]] == sys.argv[2]]
    for before, after in ((k - 1, k), (None, None)):
        first = model = fitted(without, k=before)
        story = []
        for corpus, count in ((texts[windows[1]], after), (without, before), (texts[windows[1]], after)):
            model = fitted(corpus, model, k=count)
            ids, sizes = np.unique(assigned(model, held_out), return_counts=True)
            story.append(f"{sizes.max() / sizes.sum():.0%} in cluster {ids[sizes.argmax()]}")
        print(
            f"k = {after}, ids 0 to {first.history.next_id - 1} taken: {story[0]}; on its return, {story[2]}"
        )
