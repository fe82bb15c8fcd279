import re

import pytest

from mftsc_spark.report.ranking import ranked
from mftsc_spark.report.treemap import COLOURS, lay_out
from mftsc_spark.topics.tree import Node


def area(style):
    width, height = re.findall(r"--[wh]:([\d.]+)%", style)
    return float(width) * float(height) / 10_000


def chain(ids):
    tree = Node(cluster_id=ids[0])
    for cluster_id in ids[1:]:
        tree = Node(name="link", children=[tree, Node(cluster_id=cluster_id)])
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
