"""By their marks alone. tests/end_to_end/lake has real tables."""

import pytest

from mftsc_spark.errors import UserError

MARKS = {
    "delta": "_delta_log/0.json",
    "hudi": ".hoodie/hoodie.properties",
    "iceberg": "metadata/00002-0f8fad5b-d9cb-469f-a165-70867728950e.metadata.json",
}


@pytest.mark.parametrize("name", MARKS)
def test_no_way_into_a_table_reads_its_files(read, write, tmp_path, name):
    write(f"lake/table/{MARKS[name]}", "{}")
    file, other = write("lake/table/data/kind=a/a.parquet", "never read"), write("other.csv", "text\na")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/a.parquet").symlink_to(file)
    table, paths = tmp_path / "lake/table", ("lake", "lake/table/data", "lake/*/data/*/*", "lake/t*", "links")
    for inputs in ([table], [file], [other, table], [table, other], *([tmp_path / path] for path in paths)):
        for given in (None, "parquet", "avro"):
            with pytest.raises(UserError, match=f"lake/table.*--conf spark.jars.packages=\\S+{name}-spark"):
                read(*inputs, format=given)


def test_delta_s_message_has_all_three_settings(read, write, tmp_path):
    write(MARKS["delta"], "{}")
    with pytest.raises(UserError, match=r"jars.packages=.*sql.extensions=.*catalog.spark_catalog="):
        read(tmp_path)


def test_a_folder_that_is_merely_called_metadata_is_no_table(read, write):
    write("metadata/report.pdf.metadata.json", "{}")
    assert read(write("a.csv", "id,text\n1,a")).pairs == [("1", "a")]
