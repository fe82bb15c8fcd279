import io
from dataclasses import dataclass

import pytest

from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import ITEMS, TEXT, UNREADABLE
from mftsc_spark.spark.inputs import transport
from mftsc_spark.spark.inputs.column_names import column
from mftsc_spark.spark.inputs.document_frame import DocumentFrame
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.opening import read_documents
from mftsc_spark.spark.inputs.parsers.delimited import parse_csv
from mftsc_spark.spark.inputs.parsers.reading import Findings, ReadAgain, Reading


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
    def read(*inputs, baskets=False, out=None, **settings):
        return Result(
            read_documents(spark, list(map(str, inputs)), InputSettings(**settings), baskets=baskets, out=out)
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
    """Every file is parsed on the executors."""
    monkeypatch.setattr(transport, "DRIVER_BYTES", 0)


@pytest.fixture
def in_pieces(monkeypatch, large):
    """A file is cut in two, where that can be done."""
    monkeypatch.setattr(transport, "PIECE_BYTES", 1)


@pytest.fixture(scope="session")
def parse():
    """A file's columns, with no JVM."""

    def parse(content, name="a.csv", parser=parse_csv, faults=(), **settings):
        stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
        reading = Reading(Findings(File("file:", name)), stream, InputSettings(**settings), bool, faults)
        columns = {}
        try:
            for batch in parser(reading):
                for key, values in batch.items():
                    columns.setdefault(key, []).extend(values)
        except ReadAgain as fault:
            return parse(content, name, parser, (*faults, fault), **settings)
        return {key: values for key, values in columns.items() if key != UNREADABLE or any(values)}

    return parse


@pytest.fixture(params=["small", "large"])
def any_size(request):
    if request.param == "large":
        request.getfixturevalue("large")
    return request.param
