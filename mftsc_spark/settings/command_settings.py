"""Each command's settings."""

import re

from pydantic import Field, field_validator

from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.settings.base import Settings
from mftsc_spark.settings.fit_settings import FitSettings, TermSetSettings
from mftsc_spark.settings.input_settings import InputSettings


class OutputSettings(Settings):
    out: str = Field(min_length=1, description="The output folder: a path, or any URI that Spark can reach.")
    run_id: str | None = Field(
        None,
        description="The run's name, such as its logical date. Repeating one replaces that run, "
        "and an older one never becomes the latest. Default: the time, in UTC.",
    )
    fresh: bool = Field(False, description="Start over: do not continue the topics of the folder's last run.")
    table: str | None = Field(None, description="A catalog table to keep pointing at the latest assignments.")
    keep_runs: int | None = Field(
        None,
        ge=1,
        description="Delete all but this many of the newest runs, and the latest run's parent. "
        "Default: keep all.",
    )

    @field_validator("run_id")
    @classmethod
    def _is_a_plain_folder_name(cls, run_id: str | None) -> str | None:
        if run_id is not None and not re.fullmatch(r"(?a)[^\W_]([\w.+-]{0,98}[^\W_])?", run_id):
            raise ValueError(
                "it names a folder, so use up to 100 letters and digits, with . _ + or - between them, "
                "such as 2027-01-31"
            )
        return run_id

    @field_validator("table")
    @classmethod
    def _is_a_table_name(cls, table: str | None) -> str | None:
        if table is not None and not re.fullmatch(r"(?a)([\w-]+\.){0,2}\w+", table):
            raise ValueError("use table, database.table or catalog.database.table, in letters, digits and _")
        return table


class SparkSettings(Settings):
    master: str | None = Field(None, description="Spark's master URL. Default: all cores of this machine.")
    conf: tuple[str, ...] = Field((), description="A Spark setting, as KEY=VALUE.")

    @field_validator("conf")
    @classmethod
    def _has_a_key(cls, conf: tuple[str, ...]) -> tuple[str, ...]:
        if not all("=" in pair[1:] for pair in conf):
            raise ValueError("write KEY=VALUE, such as spark.driver.memory=4g")
        return conf

    def spark_conf(self) -> dict[str, str]:
        master = {"spark.master": self.master} if self.master else {}
        return master | dict(pair.split("=", 1) for pair in self.conf)


class RunSettings(SparkSettings, InputSettings, OutputSettings):
    min_rows: int = Field(0, ge=0, description="Publish nothing if fewer rows than this have text.")


class AssignSettings(AssignmentSettings, RunSettings):
    quotes: bool = FitSettings.model_fields["quotes"]  # type: ignore[assignment]
    alert_rows: int = Field(5, ge=3, description="The fewest new rows that make an alert.")


class ClusterSettings(FitSettings, AssignSettings):
    encoder: str | None = Field(
        None,
        min_length=1,
        description="A sentence-transformers model, by name or folder, that teaches the fit what words mean. "
        "Default: that of the run being continued; 'none' goes on without it.",
    )
    topics: str | None = Field(
        None, description="A file like topics.toml, such as your own list of topics. It joins the folder's."
    )
    namer: str | None = Field(
        None, description="Your own function to name a topic from its terms and examples, as module:function."
    )


class UpdateSettings(AssignSettings):
    namer: str | None = ClusterSettings.model_fields["namer"]  # type: ignore[assignment]

    @field_validator("fresh")
    @classmethod
    def _continues(cls, fresh: bool) -> bool:
        if fresh:
            raise ValueError("an update always continues. Start over with `mftsc cluster --fresh`")
        return fresh


class MineSettings(TermSetSettings, RunSettings):
    baskets: bool = Field(False, description="Rows are baskets of items, kept as written, and not text.")


class EvaluateSettings(SparkSettings):
    label: str = Field(description="Column of the assignments that holds the known classes.")
