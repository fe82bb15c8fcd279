import re

import pytest

from mftsc_spark.report.rows import topics_of
from mftsc_spark.report.treemap import COLOURS, lay_out


def area(style):
    width, height = re.findall(r"--[wh]:([\d.]+)%", style)
    return float(width) * float(height) / 10_000


def chain(ids):
    tree = {"cluster_id": ids[0]}
    for cluster_id in ids[1:]:
        tree = {"name": "link", "children": [tree, {"cluster_id": cluster_id}]}
    return tree


@pytest.mark.parametrize(("k", "shape"), [(1, "balanced"), (40, "balanced"), (40, "none"), (1000, "chain")])
def test_each_topic_with_documents_has_its_share_of_the_area(make_results, k, shape):
    clusters, run = make_results(k)
    for cluster in clusters[5::7]:
        cluster["size"] = 0
    topics = topics_of(clusters, None)
    families = lay_out(topics, {"balanced": run["tree"], "none": None, "chain": chain(range(k))}[shape])
    areas = {
        tile.topic.id: area(family.style) * area(tile.style) for family in families for tile in family.tiles
    }
    assert areas == pytest.approx({topic.id: topic.share for topic in topics if topic.size}, rel=0.03)
    assert len(families) <= COLOURS
