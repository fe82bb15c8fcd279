"""The distinct texts that a model is fitted on. `spark/sample_scan.py` draws them."""

from dataclasses import dataclass, field, replace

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
    _tokenizers: dict[TextSettings, Tokenizer] = field(default_factory=dict, init=False, compare=False)

    @property
    def rows(self) -> NDArray[np.float64]:
        """How many rows of the corpus each text stands for, with those that were not drawn."""
        return np.maximum(self.documents.weights, 1 / self.rate)

    @property
    def is_whole(self) -> bool:
        return self.rate == 1 and not self.cut_short

    def tokenizer(self, settings: TextSettings) -> Tokenizer:
        """Learned once, though a paper's method and the fit each ask for it."""
        if settings not in self._tokenizers:
            texts = self.documents.texts
            found = Tokenizer.for_corpus(texts, settings.language, settings.stop_words, settings.clean)
            learned = replace(found, cleaner=learn_cleaner(texts, found)) if settings.clean else found
            self._tokenizers[settings] = learned
        return self._tokenizers[settings]
