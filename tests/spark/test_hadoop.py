import os

import pytest

from mftsc_spark import PlatformError, UserError
from mftsc_spark.spark.hadoop import FEW_FILES, Hadoop


@pytest.fixture
def folder(spark, tmp_path):
    return Hadoop(spark).path(str(tmp_path))


@pytest.mark.parametrize("count", [2, FEW_FILES + 1])
@pytest.mark.parametrize("nested", [[], ["below/deeper/a b.csv"]])
def test_walking_lists_every_file_however_many(folder, tmp_path, count, nested):
    names = sorted([f"{number}é.txt" for number in range(count)] + nested)
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert folder.walk() == names
    assert folder.walk("*.txt") == [name for name in names if name.endswith(".txt")]
    assert folder.walk("bel*") == nested
    assert (folder / "missing").walk() == folder.walk("missing/*") == []


def test_a_part_of_a_file_is_read(folder):
    (folder / "a").write(b"0123456789")
    assert [(folder / "a").read(*part) for part in ((), (3, 4), (8, 100))] == [b"0123456789", b"3456", b"89"]


def test_a_session_with_no_jvm_is_refused():
    with pytest.raises(UserError, match="Spark Connect does not offer"):
        Hadoop(object())


def test_a_folder_that_may_not_be_written_is_called_that(folder, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # the tests may run as root
    with pytest.raises(PlatformError, match="new/out: permission is denied"):
        (folder / "new/out").for_writing()
