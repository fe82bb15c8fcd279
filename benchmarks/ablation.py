"""What each stage of the default method adds, with no JVM: FOLDER [NAME...]"""

import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from labelled import assigned, corpora, f_and_nmi, fitted, print_header, print_row, read

from mftsc_spark.clustering import refinement as consensus
from mftsc_spark.clustering.evaluation import contingency, scores
from mftsc_spark.features import vectors as space

BALLOTS = consensus._ballots
VARIANTS = {
    "All stages": (nullcontext, {}),
    "All stages, seed 1": (nullcontext, {"seed": 1}),
    "Term-set groups merged to k (`--no-refine`)": (nullcontext, {"refine": False}),
    "Random seeds in place of term sets": (nullcontext, {"min_support": 1.0}),
    "One fit in place of six": (nullcontext, {"fits": 1}),
    "No votes by affinity": (
        lambda: patch.object(consensus, "_ballots", lambda rules: BALLOTS(rules[:1])),
        {},
    ),
    "No term emphasis": (lambda: patch.object(space, "EMPHASIS_POWER", 0), {}),
    "No polish": (lambda: patch.object(consensus, "POLISH_SWEEPS", 0), {}),
}

if __name__ == "__main__":
    data = [read(path) for path in corpora(Path(sys.argv[1]), sys.argv[2:])]
    print_header("Variant", "F", "NMI", "Purity of the top half by score", "Of the bottom half")
    for name, (change, settings) in VARIANTS.items():
        results = []
        for texts, classes in data:
            with change():
                model = fitted(texts, k=len(set(classes)), **settings)
            clusters, order = (
                assigned(model, texts),
                np.argsort(-assigned(model, texts, "score"), kind="stable"),
            )
            purities = [
                scores(contingency(classes[half], clusters[half]))["purity"]
                for half in np.array_split(order, 2)
            ]
            results.append((*f_and_nmi(classes, clusters), *purities))
        print_row(name, *(f"{value:.3f}" for value in np.mean(results, axis=0)))
