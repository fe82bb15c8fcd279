import random
from datetime import date, timedelta

import pytest

from mftsc_spark.report.record import RunRecord
from mftsc_spark.topics.topic import Topic

VOCABULARY = """account access backup battery billing browser cable calendar camera card charge cloud
crash database delivery disk download driver email error firewall folder install invoice keyboard laptop
licence login meeting memory monitor network order password payment phone printer refund report reset
router screen server sync ticket transfer update upload voice wifi"""
WORDS = VOCABULARY.split()


def synthetic_results(k=12, seed=0):
    """Clusters and a run with every optional part. Topic 3 rises, topic 4 falls, and only 7 says "zebra"."""
    rng = random.Random(seed)
    periods = [(date(2025, 1, 6) + timedelta(weeks=week)).isoformat() for week in range(40)]

    def example(terms, score, **more):
        words = rng.choices(WORDS, k=40) + terms[:2]
        rng.shuffle(words)
        return {"text": " ".join(words), "score": score, "matched_terms": terms[:2], **more}

    def cluster(number):
        terms = rng.sample(WORDS, 12)
        rate = 20 + 600 // (number + 2)
        late = {3: 3, 4: 0.3}.get(number, 1)
        timeline = [round(rate * rng.uniform(0.9, 1.1) * (late if week >= 32 else 1)) for week in range(40)]
        size = sum(timeline)
        subtopics = [
            {"subtopic_id": at, "name": ", ".join(rng.sample(WORDS, 2)), "size": size * (8 - at) // 36}
            | {"terms": (["Zébra"] if number == 7 else []) + rng.sample(WORDS, 5)}
            for at in range(8)
        ]
        return {
            "cluster_id": number,
            "name": ", ".join(terms[:3]),
            "size": size,
            "mean_score": round(rng.uniform(0.4, 0.95), 3),
            "terms": terms,
            "term_sets": [
                {"terms": terms[at : at + 3], "support": size // (at + 2), "estimated": True}
                for at in range(5)
            ],
            "examples": [example(terms, 0.95) for _ in range(5)],
            "borderline": [example(terms, 0.1, runner_up_id=(number + 1) % k) for _ in range(3)],
            "subtopics": subtopics,
            "nearest": [{"cluster_id": (number + step) % k, "similarity": 0.5 / step} for step in (1, 2, 3)],
            "timeline": timeline,
        }

    def branch(members):
        if len(members) == 1:
            return {"cluster_id": members[0]["cluster_id"]}
        children = [branch(members[::2]), branch(members[1::2])]
        return {"name": members[0]["terms"][0], "size": sum(c["size"] for c in members), "children": children}

    clusters = [cluster(number) for number in range(k)]
    brief = [{key: clusters[at % k][key] for key in ("cluster_id", "name", "size")} for at in range(6)]
    lost = {"cluster_id": k + 5, "name": "fax, pager", "size": 77}
    assigned = sum(cluster["size"] for cluster in clusters)
    classes = min(k, 100)
    run = {
        "run_id": "second",
        "command": "cluster",
        "parent_run_id": "first",
        "created": "2025-10-13T02:00:00+00:00",
        "settings": {"k": k, "method": "cohesive", "text": ["body"], "quotes": True},
        "versions": {"mftsc-spark": "0.1.0"},
        "input": {"inputs": ["exports/tickets.csv"], "format": "csv"}
        | {"columns": {"text": ["body"], "id": None, "label": "queue", "time": "opened"}},
        "rows": assigned + 37,
        "counts_by_status": {"assigned": assigned, "empty": 30, "no_known_terms": 7},
        "stage_seconds": {"read": 2.5, "fit": 4.0, "assign": 3.5},
        "fit": {"method": "cohesive", "sample_rows": assigned, "sampled": False, "languages": ["en"]}
        | {"continued": True, "distinct_documents": assigned, "exact": True, "terms": 50, "templates": 0}
        | {"expected_poor_fit_share": 0.05, "clusters": k, "term_sets": 5 * k},
        "tree": branch(clusters),
        "separation": {
            "mean_score": 0.7,
            "score_histogram": [assigned * (at + 1) // 55 for at in range(10)],
            "poor_fit_rows": assigned // 20,
            "poor_fit_share": 0.05,
            "expected_poor_fit_share": 0.05,
        },
        "timeline": {"unit": "week", "periods": periods, "undated": 0}
        | {"first_day": "2025-01-06", "last_day": "2025-10-08"},
        "measures": [
            {"column": "rating", "rows": assigned, "mean": 3.5}
            | {
                "topics": [
                    {"cluster_id": at, "rows": 50, "mean": 3.5 - 2 / (at + 1), "margin": 0.1}
                    | {"effect": -0.2 / (at + 1), "is_clear": at < 7}
                    for at in range(k - 1)
                ]
            }
        ],
        "groupings": [
            {"column": "product", "rows": assigned, "values": 4, "rows_left_out": 0}
            | {"hotspots": [{"cluster_id": 2 % k, "value": "Team", "rows": 90, "expected": 30}]}
        ],
        "evaluation": {"label": "queue", "f_measure": 0.71, "nmi": 0.62, "ari": 0.53, "purity": 0.84}
        | {
            "classes": [f"queue {at}" for at in range(classes)],
            "cluster_ids": [*range(k), None],
            "confusion": [
                [c["size"] // 2 if c["cluster_id"] % classes == at else rng.randrange(3) for c in clusters]
                + [1]
                for at in range(classes)
            ],
        },
        "alerts": [
            {
                "kind": kind,
                "name": name,
                "terms": terms,
                "cluster_id": 3 % k,
                "rows": 240,
                "expected": expected,
            }
            | {"examples": [{"id": 17, "text": f"the {' '.join(terms)} again"}]}
            for kind, name, terms, expected in (
                ("emerging", "gift voucher", ["gift", "voucher"], 0.2),
                ("spike", brief[3]["name"], clusters[3 % k]["terms"][:6], 61.4),
            )
        ],
        "changes": {
            "new": [brief[0]],
            "returned": [],
            "gone": [lost],
            "split": [{"from": brief[1], "into": brief[1:3]}],
            "merged": [{"from": [lost, brief[5]], "into": brief[5]}],
            "growing": [brief[3] | {"previous_size": 100}],
            "shrinking": [brief[4] | {"previous_size": 90000}],
        },
    }
    return clusters, run


@pytest.fixture
def make_results():
    return synthetic_results


@pytest.fixture
def typed():
    return lambda clusters, run: ([Topic(**cluster) for cluster in clusters], RunRecord(**run))
