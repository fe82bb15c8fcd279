"""Edits in an output folder: through the command line, and through any sequence of runs."""

import json
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.labelled import everything
from mftsc_spark import TermSetClustering, TermSetClusteringModel, TopicModel, UserError
from mftsc_spark.cli import main
from mftsc_spark.commands.assign import assign
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.edit import edit
from mftsc_spark.commands.lineage import Descent
from mftsc_spark.fit import fit
from mftsc_spark.methods.cohesive import Cohesive
from mftsc_spark.report.record import RunRecord
from mftsc_spark.report.terminal import print_run
from mftsc_spark.settings.command_settings import AssignSettings, ClusterSettings
from mftsc_spark.spark.hadoop import Hadoop
from mftsc_spark.spark.runs.local_path import LocalPath
from mftsc_spark.spark.runs.pending_run import begin_run

RELEASED = Path(__file__).parents[1] / "data/format-1/outputs"


def mftsc(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_from_a_first_run_to_corrected_topics_and_a_fresh_start(spark, synthetic, tmp_path, capsys, ids_of):
    texts, classes = synthetic.corpus(dict.fromkeys("abcde", 60))
    pq.write_table(pa.table({"id": range(300), "text": texts}), tmp_path / "in.parquet")
    inputs, out, listed = [str(tmp_path / "in.parquet")], tmp_path / "my topics", tmp_path / "list.toml"
    of = {name: [text for text, each in zip(texts, classes, strict=True) if each == name] for name in "abcde"}
    listed.write_text(f"[[topic]]\nname = 'Ours'\nexamples = {json.dumps(of['e'][:4])}")

    def run(run_id, **given):
        return cluster(spark, inputs, ClusterSettings(out=str(out), k=5, run_id=run_id, **given))

    def column(folder, name):
        return pq.read_table(folder / "assignments").sort_by("id")[name].to_pylist()

    run("1", topics=str(listed))
    published, (a, b, c, d, e) = (
        files(out / "runs"),
        (ids_of(TopicModel.load(out), of[n])[0] for n in "abcde"),
    )
    (tmp_path / "examples.txt").write_text("\ufeffA zebra, ann@example.org\r\n\r\nzebra crossing\n")
    assert mftsc("merge", out, a, b) == mftsc("ignore", out, c) == 0
    assert mftsc("teach", out, "Zebras", "--examples", tmp_path / "examples.txt", "--terms", "okapi") == 0
    edit(Hadoop(spark).path(str(out)), lambda model: model.rename(d, "<b>D</b>"))
    before = files(out)
    assert mftsc("merge", out, b, a) == mftsc("split", out, 999) == mftsc("rename", out, e, "Theirs") == 2
    assert "topics.toml, line" in capsys.readouterr().err
    assert files(out) == before and files(out / "runs") == published
    assert b"ann@" not in before[out / "topics.toml"]

    wanted = [{"a": a, "b": a, "c": None, "d": d, "e": e}[name] for name in classes]
    assign(spark, str(out), inputs, AssignSettings(out=str(tmp_path / "assigned"), run_id="1"))
    second = run("2")
    for folder in (tmp_path / "assigned/runs/1", out / "runs/2"):
        assert column(folder, "cluster_id") == wanted
        assert Counter(column(folder, "status")) == {"assigned": 240, "ignored": 60}
        id_map = dict(zip(*pq.read_table(folder / "id_map").to_pydict().values(), strict=True))
        assert [id_map[each] for each in column(out / "runs/1", "cluster_id")] == wanted
        page = (folder / "report.html").read_text()
        assert f"mftsc ignore &#39;{out}&#39; {a}<" in page and ">merged<" in page and "<b>D" not in page
    assert not any(found for _, found in second.record.changes)
    assert ids_of(TermSetClusteringModel.load(str(out)), texts) == wanted
    assert ids_of(TopicModel.load(out / "runs/1"), of["b"])[0] == b

    own = {topic.name: topic.cluster_id for topic in second.topics if "taught" in topic.edits}
    for outcome in (run("3", fresh=True, topics=str(listed)), run("4")):
        assert {topic.name: topic.cluster_id for topic in outcome.topics if topic.edits} == own
        assert sorted(topic.size for topic in outcome.topics) == [0, *[60] * 5]
        print_run(outcome.topics, outcome.record)
        assert f"{a} (merged with {b}); {c} (ignored); {d} (renamed)." in " ".join(
            capsys.readouterr().out.split()
        )

    (out / "topics.toml").write_text("")
    with pytest.raises(UserError, match=r"missing or empty.*runs/4/topics.toml"):
        TopicModel.load(out)
    (out / "topics.toml").write_text("# None")
    assert "Ours" not in {topic.name for topic in TopicModel.load(out).topics}


def test_an_edit_needs_no_java_and_migrates_names_json(tmp_path):
    out = shutil.copytree(RELEASED / "nights", tmp_path / "out")
    command = [sys.executable, "-m", "mftsc_spark", "ignore", out, "0"]
    subprocess.run(command, env={"JAVA_HOME": "/nowhere"}, check=True)
    model = TopicModel.load(out)
    assert not (out / "names.json").exists()
    assert model.guidance.by_id("name") == {1: "Renamed on night 1", 2: "Renamed on night 2"}
    assert [topic.cluster_id for topic in model.topics] == [1, 2, 3, 4]

    (out / "names.json").write_text("")
    with pytest.raises(UserError, match=r"names\.json is damaged"):
        TopicModel.load(out)


def test_a_paper_s_own_rule_takes_edits_in_either_format(spark, tickets):
    old, texts = TopicModel.load(RELEASED / "mftsc"), [row["text"] for row in tickets[:200]]
    stage = TermSetClustering(method="mftsc", refine=False, k=5, earlierModel=old.rename(0, "Kept"))
    new = stage.fit(spark.createDataFrame(tickets[:200])).topic_model
    assert new.tree.names[0].text == "Kept"
    for model in (old, new):
        edited = model.merge(0, 1).teach("Ours", texts[:1])
        before, after = (
            [row.cluster_id for row in each.assign(texts, True, top=2)] for each in (model, edited)
        )
        assert after[0] == model.history.next_id
        assert sum(now == (0 if was == 1 else was) for was, now in zip(before, after, strict=True)) >= 170


def test_the_estimator_takes_a_file_and_carries_a_model_s_edits(spark, synthetic, tmp_path, ids_of):
    texts = synthetic.corpus(dict.fromkeys("abc", 40))[0]
    frame = spark.createDataFrame([(text,) for text in texts], "text string")
    (tmp_path / "list.toml").write_text("[[topic]]\nname = 'Zebras'\nterms = 'zebra'")
    stage = TermSetClustering(k=3, topics=tmp_path / "list.toml", outputPrefix="t_")
    edited = stage.fit(frame).merge(1, 2).ignore(3)
    later = stage.setEarlierModel(edited).fit(frame)
    assert Counter(row.t_cluster_id for row in edited.transform(frame).collect()) == {1: 80, None: 40}
    assert ids_of(later, ["zebra", *texts]) == [0, *ids_of(edited, texts)]


class Story:
    """A folder, and what people have said of each class. Runs skip only the reading and the pass."""

    CLASSES = "abcdefgh"

    def __init__(self, spark, synthetic, out, seed):
        self.spark, self.synthetic, self.out, self.random = spark, synthetic, out, random.Random(seed)
        self.probes = {name: self.rows({name: 20}) for name in self.CLASSES}
        self.nights, self.free, self.said, self.meanings = [], list(self.CLASSES), {}, {}
        self.was_divided = False  # by a k above the number of classes; a name then stays on one part

    def rows(self, sizes):
        """Each class has two parts, to be its subtopics."""
        texts, classes = self.synthetic.corpus(sizes, seed=self.random.random(), length=16, own=0.7)
        parts = (self.synthetic.words(f"{name}{n % 2}", 6) for n, name in enumerate(classes))
        return [" ".join([text, *part]) for text, part in zip(texts, parts, strict=True)]

    def run(self, night, classes, size=50, k=None):
        settings = ClusterSettings(out=str(self.out), run_id=str(night), k=k or len(classes), fits=2)
        sample = everything(self.rows(dict.fromkeys(classes, size)))
        with begin_run(self.spark, settings) as run:
            descent = Descent.of(run, False, None)
            model = fit(sample, Cohesive(settings), settings, descent.ancestry).model
            for name, data in model.stored.files().items():
                (run.path / "model" / name).write(data)
            (run.path / "run.json").write(
                RunRecord(lineage=descent.lineage(model)).model_dump_json().encode()
            )
            run.publish()
        self.nights = sorted({*self.nights, night})
        self.was_divided |= settings.k > len(classes)
        self.check(model, classes)

    def outcome(self, model, name):
        rows = model.assign(self.probes[name])
        return Counter(
            (row.cluster_id, row.cluster_name) if row.score is not None else row.status for row in rows
        )

    def edit(self):
        model = TopicModel.load(self.out)
        found = {name: self.outcome(model, name).most_common(1)[0] for name in self.CLASSES}
        topics = Counter(topic for topic, _ in found.values())
        names = [
            n for n in self.free if found[n][1] == 20 and topics[found[n][0]] == 1 and len(found[n][0]) == 2
        ]
        if len(names) < 3:
            return
        one, other = self.random.sample(names, 2)
        (key, _), (joining, _) = found[one][0], found[other][0]
        parts = next(topic.subtopics for topic in model.topics if topic.cluster_id == key)
        kind = self.random.choice(["rename", "merge", "ignore", "teach", *["split"] * (len(parts) > 1)])
        arguments = {"rename": [f"Named {one}"], "merge": [joining], "teach": [self.probes[other][:1]]}
        edit(LocalPath(self.out), lambda model: getattr(model, kind)(key, *arguments.get(kind, [])))
        model = TopicModel.load(self.out)
        self.free = [name for name in self.free if name not in (one, other)]
        if kind == "teach":
            self.meanings[self.probes[other][0]] = key
        else:
            self.said |= {
                name: (kind, set(self.outcome(model, name))) for name in (one, other)[: 1 + (kind == "merge")]
            }

    def check(self, model, classes):
        """No edit is lost by a class that has rows, or has moved to another that has."""

        def told(kind, outcomes):
            return {
                each if kind in ("rename", "ignore") or isinstance(each, str) else each[0]
                for each in outcomes
            }

        for name, (kind, wanted) in self.said.items():
            for other in classes:
                share = sum(
                    n
                    for each, n in self.outcome(model, other).items()
                    if told(kind, [each]) <= told(kind, wanted)
                )
                if other == name:
                    assert share >= (1 if kind == "rename" and self.was_divided else 17), (name, kind)
                elif other in self.free:
                    assert share <= 3, (name, kind, other)
        assert [row.cluster_id for row in model.assign(list(self.meanings))] == list(self.meanings.values())


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 30))]
)
def test_no_sequence_of_runs_loses_or_moves_an_edit(spark, synthetic, tmp_path, seed):
    story = Story(spark, synthetic, tmp_path / "out", seed)
    random_, everyone = story.random, story.CLASSES
    story.run(100, everyone)
    for _ in range(7):
        story.edit()
        night = random_.choice(
            [
                story.nights[-1] + 10,
                story.nights[-1],
                random_.choice(story.nights),
                random_.choice(story.nights) - 1,
            ]
        )
        given = random_.choice([{}, {"k": random_.randint(4, 10)}, {"size": 8}])
        story.run(night, random_.sample(everyone, random_.choice([2, 6, 8, 8])), **given)
    story.run(story.nights[-1] + 10, everyone)
    assert story.said or story.meanings


def test_a_withdrawn_run_s_ids_and_edits_go_to_no_other_topic(spark, synthetic, tmp_path):
    story = Story(spark, synthetic, tmp_path / "out", 0)
    for night, spam, good in ((1, "ab", "cd"), (2, "cde", "cdf")):
        story.run(night, spam)
        ((key, _),) = story.outcome(TopicModel.load(story.out), spam[-1])
        assert mftsc("rename", story.out, key, f"SPAM {night}") == 0
        story.run(night, good)
        assert not [topic for topic in TopicModel.load(story.out).topics if topic.cluster_id == key]
    story.run(3, "bcdef")
    names = [next(iter(story.outcome(TopicModel.load(story.out), name)))[1] for name in "bcdef"]
    assert [name for name in names if "SPAM" in name] == [names[0], names[3]] == ["SPAM 1", "SPAM 2"]
