from mftsc_spark.report.confusion import MOST_LABELS, Row, confusion_of, main_labels
from mftsc_spark.report.record import Evaluation


def evaluation(classes, cluster_ids, confusion):
    scores = {"f_measure": 1, "nmi": 1, "ari": 1, "purity": 1}
    return Evaluation(label="kind", classes=classes, cluster_ids=cluster_ids, confusion=confusion, **scores)


EVALUATION = evaluation(["rare", "common"], [None, 4, 9], [[0, 3, 1], [2, 1, 9]])


def test_agreement_lies_on_the_diagonal():
    confusion = confusion_of(EVALUATION)
    assert confusion.labels == ["common", "rare"]
    assert confusion.rows == [Row(9, [9, 1]), Row(4, [1, 3]), Row(None, [2, 0])]
    assert confusion.complete


def test_labels_of_one_topic_stand_together():
    assert confusion_of(evaluation([*"abcd"], [0, 1], [[9, 0], [0, 8], [7, 0], [0, 6]])).labels == [*"acbd"]


def test_only_the_largest_labels_are_shown():
    sizes = range(1, MOST_LABELS + 3)
    confusion = confusion_of(evaluation([*map(str, sizes)], [0], [[n] for n in sizes]))
    assert {str(size) for size in sizes} - set(confusion.labels) == {"1", "2"}
    assert not confusion.complete


def test_main_labels():
    assert main_labels(EVALUATION)[4] == [("rare", 0.75), ("common", 0.25)]
