import json
import subprocess
import sys
from pathlib import Path

import pytest

from mftsc_spark import TopicModel, UserError

STORED = Path(__file__).parent / "data"


@pytest.fixture(scope="module")
def model(fitted, tickets):
    return fitted([row["text"] for row in tickets], k=6, max_document_bytes=1000).model


def reloaded(files, folder):
    for name, data in files.items():
        (folder / name).parent.mkdir()
        (folder / name).write_bytes(data)
    return TopicModel.load(folder)


def test_a_reloaded_model_assigns_alike_one_by_one_or_together(model, tickets, tmp_path):
    texts = [row["text"] for row in tickets]
    loaded = reloaded(model.stored.files(), tmp_path)
    assert loaded.assign(texts, explain=True) == model.assign(texts, explain=True)
    assert [loaded.assign([text])[0] for text in texts[:50]] == model.assign(texts[:50])
    assert loaded.stored.files() == model.stored.files()


def test_every_row_gets_a_status(model):
    texts = ["printer", None, "", " \n", "the and of", "zebra", "printer " * 200, "printer \ud800"]
    statuses = ["assigned", *["empty"] * 3, *["no_known_terms"] * 2, "too_large", "unreadable"]
    rows = model.assign(texts, explain=True)
    assert [row.status for row in rows] == statuses
    assert [row.cluster_id is None for row in rows] == [False, *[True] * 7]
    assert model.assign([]) == []


@pytest.mark.parametrize("method", ["cohesive", "mftsc", "cgftp"])
def test_models_of_format_1_still_assign_as_they_did(method):
    expected = json.loads((STORED / "format-1/expected.json").read_text())[method]
    rows = TopicModel.load(STORED / "format-1" / method).assign([text for text, *_ in expected])
    assert [[row.cluster_id, row.subtopic_id] for row in rows] == [ids for _, *ids in expected]


def test_a_model_loads_without_pyspark():
    code = "import sys, mftsc_spark as m; m.TopicModel.load(sys.argv[1]).assign(['toner'])"
    code += "; print('pyspark' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", code, STORED / "format-1/cgftp"], text=True)
        == "False\n"
    )


@pytest.mark.parametrize(
    ("part", "damage", "message"),
    [
        ("metadata", lambda data: data[:100], "damaged"),
        ("metadata", lambda data: data.replace(b'"next_cluster_id":6', b'"next_cluster_id":1'), "checksum"),
        ("metadata", lambda data: data.replace(b'"format_version":1', b'"format_version":2'), "Upgrade"),
        ("metadata", lambda data: b"{}", "not an mftsc-spark model"),
        ("data", lambda data: data[:-20], "damaged"),
        ("data", lambda data: data[:9000] + bytes(64) + data[9064:], "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(model, tmp_path, part, damage, message):
    files = {
        name: damage(data) if name.startswith(part) else data for name, data in model.stored.files().items()
    }
    with pytest.raises(UserError, match=message):
        reloaded(files, tmp_path)


@pytest.mark.parametrize(
    ("latest", "message"),
    [("{", "does not name a run"), ('{"run": "../x"}', "does not name a run"), ("", "holds no model")],
)
def test_a_damaged_output_folder_is_refused(tmp_path, latest, message):
    (tmp_path / "latest.json").write_text(latest)
    with pytest.raises(UserError, match=message):
        TopicModel.load(tmp_path)
