"""The parameters of the MFTSC and CGFTP papers, and the choices that they leave open."""

from typing import Literal

from pydantic import Field

from mftsc_spark.settings.base import Settings

# What a method uses where the user gives no value.
START_SUPPORT = {"mftsc": 0.03, "cgftp": 0.05}
MAX_SUPPORT = 0.9
THRESHOLD_BEFORE_REFINING = 0.4
THRESHOLD_WITHOUT_K = 0.6
CLUSTERS_WITHOUT_K = 64  # what the refinement starts from, and the most that cgftp chooses
SETS_PER_CLUSTER = 10


class PaperSettings(Settings):
    mismatch: int = Field(
        2,
        ge=0,
        description="A term set joins a seed's group when at most this many of its terms are not in it.",
    )
    min_seed_terms: int | None = Field(
        None, ge=1, description="mftsc: the fewest terms in a group's seed. Default: twice the mismatch."
    )
    overlap_balance: float = Field(
        0.7, ge=0, le=1, description="Overlap is measured against the smaller cover (1) or both covers (0)."
    )
    overlap_threshold: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Merge groups while their overlap is above this. Default: the method's own.",
    )
    wanted_sets: int = Field(
        1500, ge=1, description="mftsc, cgftp: without --min-support, aim at about this many term sets."
    )
    split_rule: Literal["loosest", "largest", "error", "gain"] = Field(
        "loosest",
        description="cgftp: bisect the cluster with the lowest mean cosine to its centroid, the most "
        "documents, the highest total distance, or the most to gain.",
    )
    split_trials: int = Field(5, ge=1, le=100, description="cgftp: starts tried for each bisection.")
    split_iterations: int = Field(20, ge=1, description="cgftp: the most two-means steps from one start.")
    split_passes: int = Field(
        5, ge=0, description="cgftp: the most two-means steps over a corpus that is larger than the sample."
    )
    split_gain: float = Field(
        0.01,
        ge=0,
        le=1,
        description="cgftp with --no-refine and no -k: a bisection must raise the mean cosine by this much.",
    )
