"""Which term sets are mined, by which miner, and within what budget."""

from typing import Literal

from pydantic import Field, field_validator

from mftsc_spark.settings.base import Settings


class MiningSettings(Settings):
    min_support: int | float | None = Field(
        None, gt=0, description="Least rows that hold a term set: a count (7) or a share (0.07)."
    )
    max_support: int | float | None = Field(
        None, gt=0, description="Drop terms held by more rows than this: a count (900) or a share (0.9)."
    )
    miner: Literal["auto", "fpgrowth", "direct"] = Field(
        "auto", description="MLlib's FPGrowth, or the direct maximal miner. The sets are the same."
    )
    max_sets: int = Field(1_000_000, ge=1, description="Mining budget: most maximal term sets.")
    max_work: int = Field(
        1_000_000_000, ge=1, description="Mining budget: most units of work, about one for each set counted."
    )

    @field_validator("min_support", "max_support")
    @classmethod
    def _share_at_most_one(cls, support: int | float | None) -> int | float | None:
        if isinstance(support, float) and not support <= 1:
            raise ValueError("a support with a point is a share, at most 1.0; write a count without a point")
        return support
