import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mftsc_spark.spark import local


@pytest.mark.parametrize(
    ("name", "is_short"),
    [
        ("small.csv", True),
        ("large.csv", False),
        ("few-rows", True),
        ("many-rows", False),
        ("corrupt.parquet", False),
        ("*.csv", False),
        ("s3a://bucket/tickets", False),
    ],
)
def test_only_input_known_to_be_small_goes_without_the_optimising_compiler(
    tmp_path, monkeypatch, name, is_short
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(local, "SHORT_RUN_BYTES", 100)
    monkeypatch.setattr(local, "SHORT_RUN_PARQUET_ROWS", 10)
    for file, size in {"small.csv": 50, "large.csv": 200, "corrupt.parquet": 200}.items():
        (tmp_path / file).write_text("a" * size)
    for folder, rows in {"few-rows": 10, "many-rows": 11}.items():
        (tmp_path / folder).mkdir()
        pq.write_table(pa.table({"text": ["a"] * rows}), tmp_path / folder / "part.parquet")
    assert ("TieredStopAtLevel" in local.local_options([name])) == is_short
