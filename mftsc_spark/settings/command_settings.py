"""Each command's settings."""

from pydantic import Field, field_validator

from mftsc_spark.settings.base import Settings
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.settings.input_settings import ReadingSettings
from mftsc_spark.settings.mining_settings import MiningSettings
from mftsc_spark.settings.output_settings import OutputSettings
from mftsc_spark.settings.text_settings import TextSettings


class SparkSettings(Settings):
    master: str | None = Field(None, description="Spark's master URL. Default: all cores of this machine.")
    conf: tuple[str, ...] = Field((), description="A Spark setting, as KEY=VALUE.")

    @field_validator("conf")
    @classmethod
    def _has_a_key(cls, conf: tuple[str, ...]) -> tuple[str, ...]:
        if not all("=" in pair[1:] for pair in conf):
            raise ValueError("write KEY=VALUE, such as spark.driver.memory=4g")
        return conf


class RunSettings(SparkSettings, ReadingSettings, OutputSettings):
    min_rows: int = Field(1, ge=1, description="Publish nothing if the input has fewer rows than this.")


class AssignSettings(RunSettings):
    explain: bool = Field(False, description="Add the terms that decided each row, and its second choice.")
    quotes: bool = FitSettings.model_fields["quotes"]  # type: ignore[assignment]


class ClusterSettings(FitSettings, AssignSettings):
    pass


class MineSettings(MiningSettings, TextSettings, RunSettings):
    baskets: bool = Field(False, description="Rows are baskets of items, kept as written, and not text.")


class EvaluateSettings(SparkSettings):
    label: str = Field(description="Column of the assignments that holds the known classes.")
