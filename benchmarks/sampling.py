"""A sampled fit beside a fit on everything, with a rare topic mixed in: LARGE.parquet OTHER.parquet CLASS

The rare topic is rows of CLASS from the other corpus: 0.2% of the result.
"""

import sys
from pathlib import Path

import numpy as np
from labelled import assigned, f_and_nmi, fitted, read

from mftsc_spark.settings.fit_settings import FitSettings

if __name__ == "__main__":
    (texts, classes), (others, other_classes) = read(Path(sys.argv[1])), read(Path(sys.argv[2]))
    rare = others[other_classes == sys.argv[3]][: len(texts) // 500]
    mixed = np.random.default_rng(0).permutation(np.concatenate([texts, rare]))
    rows, size = FitSettings().sample_limits()
    sample = mixed[:rows][np.cumsum([len(text) for text in mixed[:rows]]) <= size]
    for name, training in (("Sampled", sample), ("Everything", mixed)):
        model = fitted(training, k=len(set(classes)))
        f_measure, nmi = f_and_nmi(classes, assigned(model, texts))
        found, rest = assigned(model, rare, "subtopic_id"), assigned(model, texts, "subtopic_id")
        home = np.bincount(found[found >= 0]).argmax()
        print(
            f"{name}: F {f_measure:.3f}, NMI {nmi:.3f}. One subtopic has {(found == home).sum()} of the "
            f"{len(rare)} rare rows, and {(rest == home).sum()} others. {(found < 0).sum()} rare rows "
            f"and {(rest < 0).mean():.2%} of the others have no topic.",
            flush=True,
        )
