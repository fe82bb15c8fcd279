"""The tags, lines and footers that a corpus shows to be boilerplate: texts on any subject have them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mftsc_spark.features.documents import byte_sizes
from mftsc_spark.matrices import (
    Labels,
    binary,
    document_frequencies,
    inverse_frequencies,
    scale_columns,
    unit_rows,
)
from mftsc_spark.text.chunks import count_chunks
from mftsc_spark.text.cleaning import HANDLE, TAG, Cleaner
from mftsc_spark.text.lexicon import is_topical
from mftsc_spark.text.patterns import Matches, matches
from mftsc_spark.text.shingles import LENGTH, Shingles
from mftsc_spark.text.tokenizer import Tokenizer

JUDGED_TEXTS, JUDGED_BYTES = 12_000, 6_000_000  # these bound the time, as do the next two
JUDGED_HOLDERS, MOST_CANDIDATES = 300, 2000
FEWEST_HOLDERS, LEAST_SHARE = 8, 0.001  # anything rarer is too small to become a subtopic
LONGEST_LINE, LONGEST_TAG = 1000, 60  # letters
FOOTER_CHUNKS = 12  # a shorter run that many texts have is a turn of phrase
ADDRESSED = 0.05  # of the texts; if so many open with a handle, a handle is who is spoken to, not what about
FEWEST_OTHER_TERMS = 2
ALWAYS_BESIDE = 0.8  # a term that so many holders have comes with the fixture, like a signature's next line
# Holders are at most this many times as like each other as they are like other texts. One firm's differ less.
UNRELATED, UNRELATED_BY_FOOTER = 1.5, 3
ALSO_A_WORD = 0.25  # times its uses as a label: "price" is in other sentences too, and a speaker seldom is

type Holders = dict[str, Labels]  # the texts that have each candidate, in order


def learn_cleaner(texts: pa.Array, tokenizer: Tokenizer) -> Cleaner:
    """From distinct texts in random order."""
    judged = min(JUDGED_TEXTS, (byte_sizes(texts).cumsum() <= JUDGED_BYTES).sum())
    texts = tokenizer.own_words(texts[:judged])
    fewest = max(FEWEST_HOLDERS, LEAST_SHARE * len(texts))
    drops_handles = bool(matches(texts, rf"^\W*{HANDLE}").sum() >= max(fewest, ADDRESSED * len(texts)))

    texts = Cleaner(drops_handles=drops_handles)(texts)
    tags = _unrelated(_tags(texts, fewest), texts, tokenizer, UNRELATED)

    texts = Cleaner(tags=tags)(texts)
    split = pc.split_pattern(texts, "\n")
    repeated = _repeated(split.values, split.value_parent_indices().to_numpy(), fewest)
    repeated = {line: rows for line, rows in repeated.items() if not _ends_a_wrapped_sentence(line)}
    lines = _unrelated(repeated, texts, tokenizer, UNRELATED)

    shingles = Shingles.of(texts := Cleaner(lines=lines)(texts))
    repeated = _footers(shingles, fewest)
    rest = shingles.texts_without(list(repeated)) if repeated else texts
    footers = _unrelated(repeated, rest, tokenizer, UNRELATED_BY_FOOTER)
    return Cleaner(drops_handles=drops_handles, tags=tags, lines=lines, footers=footers)


def _tags(texts: pa.Array, fewest: float) -> Holders:
    """Less a subject, as in "Price: too high". A form or a dialogue has several labels in a text."""
    cut = Matches.of(texts, TAG)
    tags, per_text = _repeated(cut.found, cut.rows, fewest), np.bincount(cut.rows)
    chunks, uses = count_chunks(texts if tags else texts[:0])
    uses_of = dict(zip(chunks, document_frequencies(uses).tolist(), strict=True))
    return {
        tag: rows
        for tag, rows in tags.items()
        if len(tag) <= LONGEST_TAG
        if np.median(per_text[rows]) > 1 or uses_of.get(tag.lower()[:-1], 0) <= ALSO_A_WORD * len(rows)
    }


def _ends_a_wrapped_sentence(line: str) -> bool:
    return line[0].islower() and line.endswith(".") and len(line.split()) < LENGTH


def _footers(shingles: Shingles, fewest: float) -> Holders:
    """The shingles of long runs that many texts have word for word."""
    _, key_of, uses = np.unique(shingles.keys, return_inverse=True, return_counts=True)
    is_common = (uses[key_of] >= fewest) & (shingles.keys > 0)
    run_of = np.cumsum(~is_common)
    starts = np.flatnonzero(is_common & (np.bincount(run_of)[run_of] > FOOTER_CHUNKS - LENGTH + 1))
    _, firsts, which = np.unique(key_of[starts], return_index=True, return_inverse=True)
    spelled = pa.array([shingles.spelled(start) for start in starts[firsts].tolist()], pa.string())
    found = _repeated(spelled.take(which), shingles.rows[starts], fewest)
    return {shingle: rows for shingle, rows in found.items() if len(set(shingle.split())) >= LENGTH - 1}


def _repeated(found: pa.Array, rows: NDArray[np.int64], fewest: float) -> Holders:
    """The commonest of the strings that have a letter. `rows` has the text of each."""
    table = pa.table({"string": pc.utf8_trim_whitespace(found), "row": rows})
    table = table.group_by("string", use_threads=False).aggregate(
        [("row", "distinct"), ("row", "count_distinct")]
    )
    table = table.filter(pc.field("row_count_distinct") >= fewest)
    commonest = table.sort_by([("row_count_distinct", "descending"), ("string", "ascending")])
    return {
        each["string"]: np.sort(each["row_distinct"])
        for each in commonest[:MOST_CANDIDATES].to_pylist()
        if len(each["string"]) <= LONGEST_LINE and any(map(str.isalpha, each["string"]))
    }


def _unrelated(candidates: Holders, texts: pa.Array, tokenizer: Tokenizer, most: float) -> tuple[str, ...]:
    """Those whose holders say enough beside them, and have little more in common than other texts."""
    if not candidates:
        return ()
    found = replace(tokenizer, detailed=True).tokenize(texts).count()  # the fit will use the same lexicon
    presence = binary(found.counts)[:, np.flatnonzero(list(map(is_topical, found.terms)))]
    idf = inverse_frequencies(presence)
    vectors = unit_rows(scale_columns(presence, idf))
    total = vectors.sum(axis=0)

    def is_unrelated(rows: Labels) -> bool:
        holders, others = presence[rows[:JUDGED_HOLDERS]], len(texts) - len(rows)
        count = holders.shape[0]
        rest = unit_rows(
            scale_columns(holders, idf * (document_frequencies(holders) < ALWAYS_BESIDE * count))
        )
        if np.median(np.diff(rest.indptr)) < FEWEST_OTHER_TERMS:
            return False
        summed = rest.sum(axis=0)
        within = (summed @ summed - rest.data @ rest.data) / (count - 1)
        return (
            others < FEWEST_HOLDERS or within <= most * summed @ (total - vectors[rows].sum(axis=0)) / others
        )

    return tuple(sorted(candidate for candidate, rows in candidates.items() if is_unrelated(rows)))
