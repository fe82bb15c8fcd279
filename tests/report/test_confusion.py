from mftsc_spark.report.confusion import MOST_LABELS, Row, confusion_of, main_labels

EVALUATION = {"classes": ["rare", "common"], "cluster_ids": [None, 4, 9], "confusion": [[0, 3, 1], [2, 1, 9]]}


def test_agreement_lies_on_the_diagonal():
    confusion = confusion_of(EVALUATION)
    assert confusion.labels == ["common", "rare"]
    assert confusion.rows == [Row(9, [9, 1]), Row(4, [1, 3]), Row(None, [2, 0])]
    assert confusion.complete


def test_labels_of_one_topic_stand_together():
    evaluation = {"classes": [*"abcd"], "cluster_ids": [0, 1], "confusion": [[9, 0], [0, 8], [7, 0], [0, 6]]}
    assert confusion_of(evaluation).labels == [*"acbd"]


def test_only_the_largest_labels_are_shown():
    sizes = range(1, MOST_LABELS + 3)
    confusion = confusion_of(
        {"classes": [*map(str, sizes)], "cluster_ids": [0], "confusion": [[n] for n in sizes]}
    )
    assert {str(size) for size in sizes} - set(confusion.labels) == {"1", "2"}
    assert not confusion.complete


def test_main_labels():
    assert main_labels(EVALUATION)[4] == [("rare", 0.75), ("common", 0.25)]
