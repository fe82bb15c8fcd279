"""Texts as the pass takes them."""

import pyarrow as pa

from mftsc_spark.features.documents import Documents, Status


def test_a_slice_of_a_batch_keeps_its_own_texts():
    documents = Documents.of(pa.array(["first", "bb", "far too long", None, "d"])[1:], 5)
    assert documents.texts.to_pylist() == ["bb", None, None, "d"]
    assert documents.statuses.tolist() == [Status.ASSIGNED, Status.TOO_LARGE, Status.EMPTY, Status.ASSIGNED]
