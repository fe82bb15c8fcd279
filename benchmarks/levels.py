"""How many topics a fit finds with no k, and how good they are, with no JVM: FOLDER

On whole corpora, on random subsets of their classes, and on two languages together.
"""

import sys
from pathlib import Path

import numpy as np
from labelled import assigned, f_and_nmi, fitted, print_header, print_row, read

SUBSETS = {"banking77": (5, 10, 20, 40, 77), "arxiv": (4, 8, 16, 33)}
ROWS_PER_CLASS, DRAWS = 400, 3


def measure(texts: np.ndarray, classes: np.ndarray) -> list[float]:
    model, known = fitted(texts), fitted(texts, k=len(set(classes)))
    scores = (f_and_nmi(classes, assigned(each, texts))[0] for each in (model, known))
    return [*map(len, model.tree.levels), *scores]


def subset(texts: np.ndarray, classes: np.ndarray, count: int, draw: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng([count, draw])
    chosen = random.permutation(sorted(set(classes)))[:count]
    rows = np.concatenate(
        [random.permutation(np.flatnonzero(classes == each))[:ROWS_PER_CLASS] for each in chosen]
    )
    return texts[rows], classes[rows]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print_header("Corpus", "Classes", "Broad", "Normal", "Fine", "F", "F with the true k")
    for name, counts in SUBSETS.items():
        corpus = read(folder / f"{name}.parquet")
        for count in counts:
            found = np.mean([measure(*subset(*corpus, count, draw)) for draw in range(DRAWS)], axis=0)
            print_row(name, count, *(f"{x:.0f}" for x in found[:3]), *(f"{x:.2f}" for x in found[3:]))

    parts = {name: read(folder / f"{name}.parquet") for name in ("bbc", "de-news")}
    together = fitted(np.concatenate([texts for texts, _ in parts.values()]))
    for name, (texts, classes) in parts.items():
        scores = (f_and_nmi(classes, assigned(model, texts))[0] for model in (together, fitted(texts)))
        print("{}: F {:.2f} beside the other language, and {:.2f} alone".format(name, *scores))
