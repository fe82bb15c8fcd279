"""Which embeddings a fit uses beside the words, and what they weigh. See docs/meaning.md."""

import logging
from dataclasses import dataclass
from typing import Self

from mftsc_spark.clustering.refinement import Refinement, Stages
from mftsc_spark.clustering.view_weight import earned_weight
from mftsc_spark.errors import UserError
from mftsc_spark.features.distillation import from_encoder, from_vectors
from mftsc_spark.features.embedder import Embedder, EmbeddingRecord
from mftsc_spark.features.encoder import FUNCTION, Encoder, EncoderFunction
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Labels
from mftsc_spark.report.record import FitRecord
from mftsc_spark.settings.assignment_settings import NONE
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.stages import stage

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Meaning:
    """An encoder, a column of vectors, or neither."""

    encoder: Encoder | None = None
    column: str | None = None
    earlier: EmbeddingRecord | None = None

    @classmethod
    def of(
        cls,
        encoder: str | EncoderFunction | None,
        column: str | None,
        settings: FitSettings,
        earlier: FitRecord | None,
    ) -> Self:
        """With neither given, as in the earlier fit. An encoder is loaded here, before any work."""
        had = earlier.embeddings if earlier and settings.refine else None
        if had and encoder is None and column is None:
            if had.encoder == FUNCTION:
                raise UserError(
                    "The topics to continue were found with a function as their encoder. Give it again, "
                    f"name a model, or go on by words alone with the encoder {NONE!r}."
                )
            log.info("Embeddings from %s, as in the run before", had.encoder or f"column {had.vectors!r}")
            encoder, column = had.encoder, had.vectors
        encoder, column = None if encoder == NONE else encoder, None if column == NONE else column
        if encoder is not None and column:
            raise UserError("--encoder and --vectors are two sources of the same thing. Leave one out.")
        if (encoder is not None or column) and not settings.refine:
            raise UserError("Embeddings work through the refinement. Leave out either them or --no-refine.")
        return cls(None if encoder is None else Encoder.of(encoder), column, had)

    def added_to(self, training: TrainingSet, initial: Labels, settings: FitSettings) -> TrainingSet:
        """A weight that has been earned lasts, since a change in it would move rows between topics."""
        if not (self.encoder or self.column):
            return training
        with stage("embeddings"):
            embedder = self._embedder(training, settings)
            weight = _lasting_weight(embedder.record, self.earlier)
            if not weight:
                k = settings.k or Refinement.piloted(training, initial, settings, Stages()).level()[0]
                weight = earned_weight(training.embedded(embedder).vectors, initial, k, settings.seed)
            if not weight:
                log.info("The embeddings add nothing to the words here, so they have no weight")
            return training.embedded(embedder.weighing(weight))

    def _embedder(self, training: TrainingSet, settings: FitSettings) -> Embedder:
        if self.encoder:
            return from_encoder(training, self.encoder, settings.encoder_tokens)
        return from_vectors(training, str(self.column))


def _lasting_weight(today: EmbeddingRecord, earlier: EmbeddingRecord | None) -> float:
    return earlier.weight if earlier and earlier.but(weight=today.weight) == today else 0
