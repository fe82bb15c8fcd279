"""The parameters of the MFTSC and CGFTP papers, and the choices that they leave open."""

from pydantic import Field

from mftsc_spark.config.base import Settings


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
