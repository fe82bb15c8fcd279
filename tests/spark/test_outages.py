"""Shortened traces. tests/end_to_end/lake has real ones, from HDFS, S3A and a metastore."""

import pytest

from mftsc_spark import PlatformError, UserError
from mftsc_spark.spark.inputs.failures import explain_failure

SCAN = ": org.apache.spark.SparkException: Error while reading file s3a://lake/a.parquet.\nCaused by: "


@pytest.mark.parametrize(
    ("cause", "kind", "said"),
    [
        ("org.apache.hadoop.hdfs.BlockMissingException: Could not obtain block", PlatformError, "outage"),
        (
            "java.io.IOException: 500\n\tat com.google.cloud.hadoop.gcsio.Channel.read()",
            PlatformError,
            "outage",
        ),
        ("java.net.SocketTimeoutException: Read timed out", PlatformError, "Read timed out"),
        (
            "java.io.FileNotFoundException: /a.parquet (Permission denied)",
            PlatformError,
            "permission is denied",
        ),
        ("org.apache.parquet.io.ParquetDecodingException: bad page", UserError, "corrupt"),
    ],
)
def test_only_bad_data_is_called_bad_data(cause, kind, said):
    explained = explain_failure(Exception(SCAN + cause))
    assert isinstance(explained, kind)
    assert said in str(explained) and "s3a://lake/a.parquet" in str(explained)
