import re

import pytest

from mftsc_spark.report.branches import Branch
from mftsc_spark.report.ranking import ranked
from mftsc_spark.report.treemap import COLOURS, lay_out


def area(style):
    width, height = re.findall(r"--[wh]:([\d.]+)%", style)
    return float(width) * float(height) / 10_000


def chain(ids):
    tree = Branch(cluster_id=ids[0])
    for cluster_id in ids[1:]:
        tree = Branch(name="link", children=[tree, Branch(cluster_id=cluster_id)])
    return tree


@pytest.mark.parametrize(("k", "shape"), [(1, "balanced"), (40, "balanced"), (40, "none"), (1000, "chain")])
def test_each_topic_with_documents_has_its_share_of_the_area(make_results, typed, k, shape):
    clusters, run = make_results(k)
    for cluster in clusters[5::7]:
        cluster["size"] = 0
    found, record = typed(clusters, run)
    topics = ranked(found, None)
    families = lay_out(topics, {"balanced": record.tree, "none": None, "chain": chain(range(k))}[shape])
    areas = {
        tile.topic.cluster_id: area(family.style) * area(tile.style)
        for family in families
        for tile in family.tiles
    }
    assert areas == pytest.approx({topic.cluster_id: topic.share for topic in topics if topic.size}, rel=0.03)
    assert len(families) <= COLOURS


def test_the_families_are_the_themes_however_many(make_results, typed):
    found, _ = typed(*make_results(24))
    pairs = [[Branch(cluster_id=2 * n), Branch(cluster_id=2 * n + 1)] for n in range(12)]
    tree = Branch(children=[Branch(name=f"theme {n}", theme_id=50 + n, children=pairs[n]) for n in range(12)])
    families = lay_out(ranked(found, None), tree)
    assert {family.name: {tile.topic.cluster_id // 2 for tile in family.tiles} for family in families} == {
        f"theme {n}": {n} for n in range(12)
    }
    assert {family.colour for family in families} == set(range(COLOURS))


def test_a_theme_too_large_to_read_is_shown_as_its_branches(make_results, typed):
    found, record = typed(*make_results(200))
    families = lay_out(ranked(found, None), Branch(children=[record.tree.but(theme_id=500)]))
    assert [(len(family.tiles), family.is_covered) for family in families] == [(50, True)] * 4
