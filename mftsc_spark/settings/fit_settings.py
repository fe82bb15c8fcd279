"""What decides a model."""

from typing import Literal

from pydantic import Field

from mftsc_spark.settings.base import Settings
from mftsc_spark.settings.mining_settings import MiningSettings
from mftsc_spark.settings.paper_settings import PaperSettings
from mftsc_spark.settings.text_settings import TextSettings

MAX_K = 1000
COHESIVE_SUPPORT = 0.002
COHESIVE_MAX_SUPPORT = 0.5
COHESIVE_OVERLAP = 0.6
SAMPLE_ROWS_PER_CLUSTER = 100


class ClusteringSettings(Settings):
    k: int | None = Field(None, ge=1, le=MAX_K, description="Number of clusters. Found if not given.")
    method: Literal["cohesive", "mftsc", "cgftp"] = Field(
        "cohesive", description="The default method, or one of the two papers'."
    )
    refine: bool = Field(
        True, description="Refine the method's clusters. Without it, a paper's exact result."
    )
    quotes: bool = Field(
        True, description="Quote example documents in the model, clusters.json and the report."
    )
    sample_rows: int = Field(
        50_000, ge=1, description=f"Most distinct texts to fit on; {SAMPLE_ROWS_PER_CLUSTER} times k if more."
    )
    sample_bytes: int = Field(
        32_000_000, ge=1, description="Most text to fit on; it grows with k as the rows do."
    )
    max_terms: int = Field(
        50_000, ge=1, le=1_000_000, description="Most terms in the model, commonest first."
    )
    cohesive_terms: int = Field(6000, ge=2, le=50_000, description="cohesive: most terms to mine among.")
    associates: int = Field(
        8, ge=1, le=12, description="cohesive: how many terms one may be strongly associated with."
    )
    groups: int = Field(400, ge=1, le=3000, description="cohesive: term-set groups kept; 3 times k if more.")
    fits: int = Field(6, ge=1, le=100, description="Quick fits that vote in the refinement.")
    seed: int = Field(0, ge=0, description="Seed of the refinement's random choices.")

    def sample_limits(self) -> tuple[int, int]:
        """Rows and bytes."""
        rows = max(self.sample_rows, SAMPLE_ROWS_PER_CLUSTER * (self.k or 0))
        return rows, self.sample_bytes * rows // self.sample_rows


class FitSettings(PaperSettings, MiningSettings, TextSettings, ClusteringSettings):
    """Everything that a fit reads."""
