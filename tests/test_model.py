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
    assert loaded.assign(texts, explain=True, top=3) == model.assign(texts, explain=True, top=3)
    assert [loaded.assign([text], top=3)[0] for text in texts[:50]] == model.assign(texts[:50], top=3)
    assert loaded.stored.files() == model.stored.files()


def test_every_row_gets_a_status(model):
    texts = [
        "printer",
        None,
        "",
        " \n",
        "the and of",
        "zebra",
        "printer " * 200,
        "printer \ud800",
        "zebra lion giraffe printer",
    ]
    statuses = ["assigned", *["empty"] * 3, *["no_known_terms"] * 2, "too_large", "unreadable", "no_topic"]
    rows = model.assign(texts, explain=True, top=2)
    assert [row.status for row in rows] == statuses
    assert None not in vars(rows[0]).values()
    assert [set(vars(row).values()) for row in rows[1:]] == [{None, status} for status in statuses[1:]]
    assert model.assign([], top=2) == []
    assert model.assign(texts[1:3], top=2) == model.assign(texts[1:3])


@pytest.mark.parametrize("method", ["cohesive", "mftsc", "cgftp"])
def test_models_of_format_1_still_assign_as_they_did(method):
    expected = json.loads((STORED / "format-1/expected.json").read_text())[method]
    rows = TopicModel.load(STORED / "format-1" / method).assign([text for text, *_ in expected])
    assert [row.cluster_id for row in rows] == [cluster_id for _, cluster_id, _ in expected]
    pairs = {(row.subtopic_id, old) for row, (*_, old) in zip(rows, expected, strict=True)}
    assert len(pairs) == len(dict(pairs)) == len({old for _, old in pairs})


@pytest.mark.parametrize("method", ["cohesive", "mftsc", "cgftp"])
def test_a_model_of_format_1_never_abstains_and_is_the_same_when_saved_again(method, tickets, tmp_path):
    model, texts = TopicModel.load(STORED / "format-1" / method), [row["text"] for row in tickets[:100]]
    (foreign,) = model.assign(["the zebra, the giraffe, an antelope, a lion and one printer"])
    assert (foreign.status, foreign.score) == ("assigned", 0)
    again = reloaded(model.stored.files(), tmp_path)
    assert again.stored.metadata["format_version"] == 2
    assert again.assign(texts, explain=True, top=2) == model.assign(texts, explain=True, top=2)
    assert len(model.tree.names) == sum(map(len, model.tree.levels)) == model.history.next_id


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
        ("metadata", lambda data: data.replace(b'"next_id":', b'"next_id":1'), "checksum"),
        ("metadata", lambda data: data.replace(b'"format_version":2', b'"format_version":3'), "Upgrade"),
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
    [
        ("{", "does not name a run"),
        ('{"run": "../x"}', "does not name a run"),
        ("", "holds no model"),
        ("[" * 100_000, "does not name a run"),
        ('{"run": "gone"}', "holds no model"),
        ("\0\0", "does not name a run"),
    ],
    ids=["cut", "outside", "empty", "deep", "gone", "zeros"],
)
def test_a_damaged_output_folder_is_refused(tmp_path, latest, message):
    (tmp_path / "latest.json").write_text(latest)
    with pytest.raises(UserError, match=message):
        TopicModel.load(tmp_path)
