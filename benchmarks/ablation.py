"""What each stage of the default method adds, with no JVM: FOLDER [NAME...]

Each variant gives `fit` another method, another stage or another setting. Means are over corpora and seeds.
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from labelled import assigned, corpora, everything, f_and_nmi, print_header, print_row, read

from mftsc_spark.clustering.evaluation import contingency, scores
from mftsc_spark.clustering.reassignment import reassign_by_likelihood
from mftsc_spark.clustering.refinement import Stages
from mftsc_spark.clustering.smoothing import PRIOR
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.fit import fit
from mftsc_spark.methods.cohesive import Cohesive
from mftsc_spark.methods.method import Start
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.termsets.term_sets import TermSets

SEEDS = 3


class NoTermSets(Cohesive):
    """With one initial cluster, the refinement seeds itself from random documents."""

    def start(self, training: TrainingSet) -> Start:
        return Start(np.zeros(len(training), np.intp), TermSets.of([], len(training.vocabulary.terms)), False)


@dataclass
class Variant:
    method: type[Cohesive] = Cohesive
    stages: Stages = field(default_factory=Stages)
    settings: dict[str, object] = field(default_factory=dict)


VARIANTS = {
    "All stages": Variant(),
    "Initial clusters merged to k (`--no-refine`)": Variant(settings={"refine": False}),
    "Random seeds in place of term sets": Variant(method=NoTermSets),
    "No term weights": Variant(
        stages=Stages(term_weights=lambda counts, _: np.ones(counts.shape[1], np.float32))
    ),
    "Two fits in place of six": Variant(settings={"fits": 2}),
    "No base clusterings by affinity": Variant(stages=Stages(affinity_weight=lambda *_: 0)),
    "Affinity weighs the same, whatever the skew": Variant(stages=Stages(affinity_weight=lambda *_: 1)),
    "Polish at no temperature": Variant(
        stages=Stages(polish=lambda vectors, labels: reassign_by_likelihood(vectors, labels, 20, prior=PRIOR))
    ),
    "No polish": Variant(stages=Stages(polish=lambda _, labels: labels)),
}


def measure(variant: Variant, texts: np.ndarray, classes: np.ndarray, seed: int) -> list[float]:
    settings = FitSettings(k=len(set(classes)), seed=seed, **variant.settings)
    model = fit(everything(texts), variant.method(settings), settings, stages=variant.stages).model
    clusters, order = assigned(model, texts), np.argsort(-assigned(model, texts, "score"), kind="stable")
    purities = [
        scores(contingency(classes[half], clusters[half])).purity for half in np.array_split(order, 2)
    ]
    return [*f_and_nmi(classes, clusters), *purities]


if __name__ == "__main__":
    data = [read(path) for path in corpora(Path(sys.argv[1]), sys.argv[2:])]
    print_header("Variant", "F", "NMI", "Purity of the top half by score", "Of the bottom half")
    for name, variant in VARIANTS.items():
        results = [measure(variant, *corpus, seed) for corpus in data for seed in range(SEEDS)]
        print_row(name, *(f"{value:.3f}" for value in np.mean(results, axis=0)))
