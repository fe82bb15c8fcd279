"""With a real sentence-transformers model."""

import sys
from itertools import combinations

import pytest

from mftsc_spark import TopicModel, UserError
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.update import update
from mftsc_spark.settings.command_settings import ClusterSettings, UpdateSettings

pytestmark = pytest.mark.encoder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SUBJECTS = [  # each in two wordings, with no word in common
    ("dog puppy barking leash kennel", "hound canine terrier beagle spaniel"),
    ("car sedan driving brakes garage", "automobile vehicle motorist tyres truck"),
    ("doctor illness clinic fever nurse", "physician disease hospital infection medicine"),
    ("money cash loan savings bank", "funds currency credit mortgage deposit"),
]


def test_synonyms_share_a_topic_and_only_cluster_needs_the_encoder(spark, tmp_path, monkeypatch):
    texts = [" ".join(it) for pair in SUBJECTS for each in pair for it in combinations(each.split(), 3)]
    (source := tmp_path / "texts.txt").write_text("\n".join(texts))
    given = {"out": str(out := tmp_path / "out"), "format": "lines"}
    cluster(spark, [str(source)], ClusterSettings(**given, k=4, run_id="1", encoder=MINILM))
    later = cluster(spark, [str(source)], ClusterSettings(**given, k=4, run_id="2")).record
    assert (later.fit.embeddings.encoder, later.fit.embeddings.dimensions) == (MINILM, 384)

    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    update(spark, [str(source)], UpdateSettings(**given, run_id="3"))
    ids = [{row.cluster_id for row in TopicModel.load(out).assign(pair)} for pair in SUBJECTS]
    assert list(map(len, ids)) == [1] * 4
    assert len(set.union(*ids)) == 4


def test_a_folder_with_no_model_is_refused_before_the_input_is_read(spark, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match="cannot be loaded"):
        cluster(spark, ["missing.csv"], ClusterSettings(out=str(tmp_path / "out"), encoder=str(empty)))
