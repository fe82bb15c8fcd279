import pyarrow as pa

from mftsc_spark.termsets.baskets import count_items


def test_items_are_kept_as_written_and_nulls_are_skipped():
    baskets = [[b"skipped"], [b"Milk", b"the", None, b"Milk"], None, [], [b"milk", b"\xff", b" 7"]]
    block = count_items(pa.array(baskets, pa.list_(pa.binary()))[1:])
    rows = [
        {term: n for term, n in zip(block.terms, row, strict=True) if n} for row in block.counts.toarray()
    ]
    assert rows == [{"Milk": 2, "the": 1}, {}, {}, {"milk": 1, "\\xff": 1, " 7": 1}]


def test_baskets_with_no_items_are_still_rows():
    assert count_items(pa.array([None, []], pa.list_(pa.binary()))).counts.shape == (2, 0)
