"""The distinct texts that a model is fitted on. `spark/sample_scan.py` draws them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.features.documents import Documents
from mftsc_spark.features.fixtures import learn_cleaner
from mftsc_spark.settings.fit_settings import TextSettings
from mftsc_spark.text.tokenizer import Tokenizer

SAMPLE_LETTERS = 20_000  # of each text, so that a few huge ones cannot fill the sample; the pass reads all


@dataclass(frozen=True)
class Sample:
    documents: Documents  # in the order of their hashes, which is as good as random; a weight counts copies
    rate: float = 1.0  # the chance that a text with one copy had of being drawn
    cut_short: bool = False  # some text is longer than what is here

    @property
    def rows(self) -> NDArray[np.float64]:
        """How many rows of the corpus each text stands for, with those that were not drawn."""
        return np.maximum(self.documents.weights, 1 / self.rate)

    @property
    def is_whole(self) -> bool:
        return self.rate == 1 and not self.cut_short

    def tokenizer(self, settings: TextSettings) -> Tokenizer:
        texts = self.documents.texts
        tokenizer = Tokenizer.for_corpus(texts, settings.language, settings.stop_words, settings.clean)
        return replace(tokenizer, cleaner=learn_cleaner(texts, tokenizer)) if settings.clean else tokenizer
