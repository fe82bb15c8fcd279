"""`TopicModel.fit`: the sample that Spark would draw, and the same fit, with no JVM."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh64_intdigest

from mftsc_spark.ancestry import Ancestry
from mftsc_spark.errors import UserError
from mftsc_spark.features.documents import as_matrix, checked_dimensions
from mftsc_spark.features.encoder import EncoderFunction
from mftsc_spark.features.given import as_list, as_vectors, encoded
from mftsc_spark.features.sample import DRAWS, SAMPLE_LETTERS, Sample, most_rows, winners
from mftsc_spark.fit import fit
from mftsc_spark.meaning import Meaning
from mftsc_spark.methods import METHODS
from mftsc_spark.methods.paper import Paper
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.namer import Namer, NamerFunction
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.topics.guidance.toml_file import TopicsFile

SPARK_SEED = 42  # of its xxhash64


def fit_texts(
    texts: object,
    *,
    ids: Iterable | None = None,
    vectors: Iterable | None = None,
    encoder: str | Path | EncoderFunction | None = None,
    earlier_model: TopicModel | None = None,
    topics: str | Path | None = None,
    namer: str | NamerFunction | None = None,
    **given: object,
) -> TopicModel:
    raw, settings = encoded(texts, "fit"), _settings(given)
    method = METHODS[settings.method]
    if issubclass(method, Paper):
        raise UserError(f"The method {settings.method} mines on Spark. Call TermSetClustering(...).fit(df).")
    if not isinstance(earlier_model, TopicModel | None):
        raise UserError("earlier_model takes a TopicModel, such as TopicModel.load(path).")
    encoder = str(encoder) if isinstance(encoder, Path) else encoder
    column = None if vectors is None else "vectors"
    meaning = Meaning.of(encoder, column, settings, earlier_model.record if earlier_model else None)
    if meaning.column and vectors is None:
        raise UserError("The earlier model was fitted with vectors. Pass one for each text as `vectors`.")
    ancestry = Ancestry.of(earlier_model, TopicsFile.read(Path(topics)).guidance() if topics else None)
    lists = None if vectors is None else as_vectors(vectors, len(raw))
    sample = _sample(raw, _ids(ids, len(raw)), lists, settings)
    named_by = Namer.of(namer) if namer else None
    return fit(sample, method(settings), settings, ancestry, meaning=meaning, namer=named_by).model


def _settings(given: Mapping[str, object]) -> FitSettings:
    words = given.get("stop_words")
    if isinstance(words, set | frozenset):  # sorted, so that the same words give the same model
        given = {**given, "stop_words": sorted(words)}
    return FitSettings.checked(given, str)


def _ids(ids: Iterable | None, count: int) -> pa.Array:
    given = [None] * count if ids is None else as_list(ids)
    if len(given) != count:
        raise UserError(f"There must be an id for each text. Pass {count:,} as `ids`, not {len(given):,}.")
    if all(isinstance(each, int | np.integer) for each in given):
        return pa.array(given, pa.int64())
    return pa.array([None if each is None else str(each) for each in given], pa.string())


def _sample(raw: list[bytes | None], ids: pa.Array, lists: pa.Array | None, settings: FitSettings) -> Sample:
    """Of the copies of a text, the one with the least id stands for all."""
    rows = [
        row
        for row in pc.sort_indices(ids).to_pylist()
        if 0 < len(raw[row] or b"") <= settings.max_document_bytes
    ]
    if not rows:
        raise UserError("No text can be fitted on: there are none, or all are missing, empty or too large.")
    copies = Counter(raw[row] or b"" for row in rows)
    first = {raw[row]: row for row in reversed(rows)}
    hashes = np.array([xxh64_intdigest(text, SPARK_SEED) for text in copies], np.uint64).view(np.int64)
    priority = (hashes & (DRAWS - 1)) / np.array(list(copies.values()))

    dimensions = _usual_length(lists) if lists is not None else 0
    most, size = settings.sample_limits()
    most, texts = most_rows(most, dimensions), list(copies)
    ranked = np.lexsort((hashes, priority))[: most + 1]
    starts = {at: _start(texts[at]) for at in ranked.tolist()}
    taken, bar = winners(priority[ranked], np.array(list(map(len, starts.values()))), most, size)
    drawn = sorted(ranked[:taken].tolist(), key=hashes.__getitem__)
    own = pa.array([first[texts[at]] for at in drawn])
    sample = Sample.of_drawn(
        pa.array([starts[at] for at in drawn], pa.binary()),
        [copies[texts[at]] for at in drawn],
        pa.array([starts[at] != texts[at] for at in drawn]),
        ids.take(own),
        None if lists is None else as_matrix(lists.take(own), dimensions),
        bar,
        settings.max_document_bytes,
    )
    if not len(sample.rows):
        raise UserError("No text can be fitted on: each is invalid UTF-8, or has a vector of zeros or NaN.")
    return sample


def _start(text: bytes) -> bytes:
    if len(text) <= SAMPLE_LETTERS:
        return text
    return text.decode(errors="surrogateescape")[:SAMPLE_LETTERS].encode(errors="surrogateescape")


def _usual_length(lists: pa.Array) -> int:
    lengths = pc.list_value_length(lists).to_numpy()
    return checked_dimensions(int(np.bincount(lengths[lengths > 1], minlength=2)[1:].argmax()) + 1, "vectors")
