from dataclasses import dataclass

import pytest

from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import ITEMS, TEXT, UNREADABLE
from mftsc_spark.spark.inputs import files
from mftsc_spark.spark.inputs.column_names import column
from mftsc_spark.spark.inputs.document_frame import DocumentFrame
from mftsc_spark.spark.inputs.opening import read_documents


@dataclass
class Result:
    documents: DocumentFrame

    @property
    def record(self):
        return self.documents.record.as_json()

    def values(self, *names):
        rows = self.documents.frame.select([column(name) for name in names]).collect()
        return sorted((tuple(row) if names[1:] else row[0] for row in rows), key=repr)

    @property
    def pairs(self):
        return self.values("id", TEXT)

    @property
    def texts(self):
        return self.values(TEXT)

    @property
    def baskets(self):
        return self.values(ITEMS)

    @property
    def unreadable(self):
        return self.values("id", UNREADABLE)


@pytest.fixture
def read(spark):
    def read(*inputs, baskets=False, **settings):
        return Result(
            read_documents(spark, list(map(str, inputs)), InputSettings(**settings), baskets=baskets)
        )

    return read


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def large(monkeypatch):
    """Every file with content counts as too large for the driver."""
    monkeypatch.setattr(files, "SMALL_BYTES", 8)


@pytest.fixture(params=["small", "large"])
def any_size(request):
    if request.param == "large":
        request.getfixturevalue("large")
    return request.param
