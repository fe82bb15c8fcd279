import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mftsc_spark.spark import local
from mftsc_spark.spark.session import own_settings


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
    assert ("TieredStopAtLevel" in local.local_settings([name])["spark.driver.extraJavaOptions"]) == is_short


@pytest.mark.parametrize(
    ("limit", "cores", "heap"), [("max", 2, "2048m"), (2 << 30, 64, "1024m"), (1 << 60, 1, "1536m")]
)
def test_the_heap_fits_a_container(tmp_path, monkeypatch, limit, cores, heap):
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr(local, "MEMORY_LIMITS", (tmp_path / "missing", tmp_path / "memory.max"))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", str(cores))  # one of the limits that joblib reads
    conf = local.local_settings([])
    assert conf["spark.driver.memory"] == heap
    assert int(conf["spark.sql.shuffle.partitions"]) <= cores


@pytest.mark.parametrize(("master", "is_tuned"), [({}, True), ({"spark.master": "yarn"}, False)])
def test_only_a_local_master_gets_the_local_tuning(monkeypatch, master, is_tuned):
    monkeypatch.setattr(os, "environ", {})
    conf = own_settings(master | {"spark.ui.enabled": "true"}, [])
    assert ("spark.driver.memory" in conf, "SPARK_LOCAL_IP" in os.environ) == (is_tuned, is_tuned)
    assert conf["spark.ui.enabled"] == "true"


@pytest.mark.parametrize(
    ("given", "used"),
    [("local", "local[1,4]"), ("local[*]", "local[*,4]"), ("local[2,1]", "local[2,1]"), ("yarn", "yarn")],
)
def test_local_mode_retries_unless_told_otherwise(given, used):
    assert local.with_retries(given, "4") == used
