"""What decides a model."""

from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from mftsc_spark.settings.base import Settings

MAX_K = 1000
SAMPLE_ROWS_PER_CLUSTER = 100  # with fewer, a cluster's term distribution is mostly noise
UNQUOTED_ROWS = 3  # a word that fewer rows have is as good as a quote

MINER_SETTINGS = {"miner", "max_sets", "max_work"}
_GROUPING = {"mismatch", "overlap_balance", "overlap_threshold"}
_SPLITTING = {"split_rule", "split_trials", "split_iterations", "split_passes", "split_gain"}
SETTINGS_OF_METHOD = {  # those that not every method reads
    "cohesive": {"cohesive_terms", "associates", "groups", *_GROUPING},
    "mftsc": {"min_seed_terms", "wanted_sets", *_GROUPING, *MINER_SETTINGS},
    "cgftp": {"wanted_sets", *_SPLITTING, *MINER_SETTINGS},
}


class TextSettings(Settings):
    language: str | None = Field(
        None, description="Language code, such as de, or several, such as en,fr. Found if not given."
    )
    stop_words: tuple[str, ...] = Field((), description="Words to ignore, in all their inflections.")
    clean: bool = Field(True, description="Leave out markup, mail headers, footers and other boilerplate.")
    max_document_bytes: int = Field(
        10_000_000, ge=1, le=100_000_000, description="A longer document gets the status too_large."
    )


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

    @property
    def fewest_rows(self) -> int:
        """That must have a word for it to be stored."""
        return 1


class TermSetSettings(MiningSettings, TextSettings):
    """Everything that mining reads."""


class ClusteringSettings(Settings):
    k: int | None = Field(None, ge=1, le=MAX_K, description="Number of clusters. Found if not given.")
    method: Literal["cohesive", "mftsc", "cgftp"] = Field(
        "cohesive", description="The default method, or one of the two papers'."
    )
    refine: bool = Field(
        True, description="Refine the method's clusters. Without it, a paper's exact result."
    )
    detail: Literal["broad", "normal", "fine"] | None = Field(
        None,
        description="Without -k: the level that the data supports best, or the one above or below it. "
        "Default: that of the run being continued, or else normal.",
    )
    quotes: bool = Field(
        True,
        description="Quote example documents. Without it, no word that only one or two rows have is stored.",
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
    encoder_tokens: int = Field(
        100_000, ge=1000, description="How much text --encoder reads, at four bytes for a token."
    )
    fits: int = Field(6, ge=1, le=100, description="Quick fits whose consensus the refinement takes.")
    seed: int = Field(0, ge=0, description="Seed of the refinement's random choices.")

    @field_validator("detail")
    @classmethod
    def _has_a_choice(cls, detail: str | None, info: ValidationInfo) -> str | None:
        if detail and (info.data.get("k") or not info.data.get("refine", True)):
            raise ValueError(
                "the number of topics is not ours to choose with -k or --no-refine. Leave one out"
            )
        return detail

    def sample_limits(self) -> tuple[int, int]:
        """Rows and bytes."""
        rows = max(self.sample_rows, SAMPLE_ROWS_PER_CLUSTER * (self.k or 0))
        return rows, self.sample_bytes * rows // self.sample_rows


class MethodSettings(Settings):
    cohesive_terms: int = Field(6000, ge=2, le=50_000, description="cohesive: most terms to mine among.")
    associates: int = Field(
        8, ge=1, le=12, description="cohesive: how many terms one may be strongly associated with."
    )
    groups: int = Field(400, ge=1, le=3000, description="cohesive: term-set groups kept; 3 times k if more.")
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


class FitSettings(MethodSettings, TermSetSettings, ClusteringSettings):
    """Everything that a fit reads."""

    @property
    def fewest_rows(self) -> int:
        return 1 if self.quotes else UNQUOTED_ROWS

    @field_validator(*set.union(*SETTINGS_OF_METHOD.values()))
    @classmethod
    def _is_the_methods_own(cls, value: object, info: ValidationInfo) -> object:
        name, method = str(info.field_name), info.data.get("method")
        readers = [each for each, names in SETTINGS_OF_METHOD.items() if name in names]
        if method and method not in readers and value != cls.model_fields[name].default:
            raise ValueError(
                f"the method {method} does not use it. Leave it out, or choose {' or '.join(readers)}"
            )
        return value
