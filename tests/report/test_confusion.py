from mftsc_spark.report.confusion import MOST_LABELS, Row, confusion_of, main_labels

EVALUATION = {"classes": ["rare", "common"], "cluster_ids": [None, 4, 9], "confusion": [[0, 3, 1], [2, 1, 9]]}


def test_agreement_lies_on_the_diagonal():
    confusion = confusion_of(EVALUATION)
    assert confusion.labels == ["common", "rare"]
    assert confusion.rows == [Row(9, 10, [9, 1]), Row(4, 4, [1, 3]), Row(None, 2, [2, 0])]
    assert confusion.complete


def test_only_the_largest_labels_are_shown():
    sizes = range(1, MOST_LABELS + 3)
    confusion = confusion_of(
        {"classes": [*map(str, sizes)], "cluster_ids": [0], "confusion": [[n] for n in sizes]}
    )
    assert {str(size) for size in sizes} - set(confusion.labels) == {"1", "2"}
    assert not confusion.complete


def test_main_labels():
    assert main_labels(EVALUATION)[4] == [("rare", 0.75), ("common", 0.25)]
