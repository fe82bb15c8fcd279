"""run.json. With the topics, it is all that the report reads."""

from datetime import date
from typing import Self

from pydantic import ConfigDict, JsonValue

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.breakdown.measures import Measure
from mftsc_spark.breakdown.segments import Grouping
from mftsc_spark.clustering.evaluation import Scores
from mftsc_spark.features.embedder import EmbeddingRecord
from mftsc_spark.records import Record
from mftsc_spark.report.branches import Branch
from mftsc_spark.termsets.mined import MiningRecord
from mftsc_spark.topics.changes import Changes
from mftsc_spark.topics.guidance.listed import ListedEdit

LEAST_POOR_FITS = 10  # fewer documents than this prove nothing about the model

PerFile = str | list[str | None] | None  # a list where the files differ


class Layout(Record):
    """How the input's files are written."""

    encoding: PerFile = None
    delimiter: PerFile = None
    quote_char: PerFile = None
    escape_char: PerFile = None
    sheet: PerFile = None
    title_rows: int = 0
    extra_header_rows: int = 0
    empty_rows: int = 0

    @classmethod
    def of_all(cls, layouts: list[Self]) -> Self:
        """Counts add up, and a choice that differs between files becomes a list."""
        merged = {}
        for key in dict.fromkeys(key for layout in layouts for key in layout.as_json()):
            found = [getattr(layout, key) for layout in layouts]
            distinct = list(dict.fromkeys(found))
            merged[key] = sum(found) if key.endswith("_rows") else distinct if distinct[1:] else distinct[0]
        return cls.model_validate(merged)


class FileList(Record):
    count: int
    first: list[str]


class ChosenColumns(Record):
    text: list[str]
    id: str | None
    label: str | None
    time: str | None


class InputRecord(Layout):
    inputs: list[str] = []
    format: str = ""
    files: int | None = None
    item_delimiter: str | None = None
    skipped_files: FileList | None = None
    empty_files: FileList | None = None
    columns: ChosenColumns
    renamed: dict[str, str] = {}
    label_column: str | None = None  # its name in the assignments
    time_column: str | None = None
    date_order: str | None = None  # where the dates' spelling leaves it open
    keeps_all: bool = False  # the assignments have every column


class FitRecord(Record):
    model_config = ConfigDict(extra="allow")  # the fields of the method's own record

    method: str
    continued: bool
    sample_rows: int
    distinct_documents: int
    sampled: bool
    exact: bool
    languages: list[str]
    terms: int
    templates: int
    expected_poor_fit_share: float
    clusters: int
    detail: str = "normal"
    term_sets: int
    namer_failure: str | None = None
    embeddings: EmbeddingRecord | None = None


class Separation(Record):
    """A model that has assigned nothing yet has only the first two."""

    mean_score: float
    expected_poor_fit_share: float
    score_histogram: list[int] = []  # in tenths
    poor_fit_rows: int = 0
    poor_fit_share: float | None = None

    @property
    def leaning_share(self) -> float | None:
        """The share of the documents with a topic that scored 0.5 or more."""
        return (
            sum(self.score_histogram[5:]) / sum(self.score_histogram) if any(self.score_histogram) else None
        )


class Evaluation(Scores):
    label: str
    classes: list[str]
    cluster_ids: list[int | None]
    confusion: list[list[int]] | None  # (classes, clusters), unless that is too large


class Periods(Record):
    unit: str
    periods: list[str]  # the first day of each
    undated: int
    first_day: date | None = None  # of the rows, which may fill only part of a period
    last_day: date | None = None


class Whole(Record):
    """An update's rows together with those of the runs that it adds to, under today's topics."""

    runs: int
    rows: int
    counts_by_status: dict[str, int]


class Redrawing(Record):
    """When a topic was last born, taught or robbed of rows. Its counts from before then are not compared."""

    run_id: str
    after: date | None  # the last day before that run


class Lineage(Record):
    """The line of runs that share cluster ids."""

    id: str
    new_cluster_ids: list[int]
    first_id: int | None = None  # the first that it was free to give out
    next_cluster_id: int


class RunRecord(Record):
    """Each command fills in the parts that it has."""

    run_id: str | None = None  # none for a model shown in a notebook
    command: str = "cluster"
    parent_run_id: str | None = None
    created: str = ""
    settings: dict[str, JsonValue] = {}
    versions: dict[str, str | int] = {}
    input: InputRecord | None = None
    rows: int = 0
    counts_by_status: dict[str, int] = {}
    separation: Separation | None = None
    evaluation: Evaluation | None = None
    timeline: Periods | None = None
    last_day: date | None = None  # with --time; the next `cluster` takes later rows as new
    whole: Whole | None = None
    redrawn: dict[int, Redrawing] = {}  # by topic, since the last `cluster`
    alerts: list[Alert] = []
    measures: list[Measure] = []
    groupings: list[Grouping] = []  # of --by
    mining: MiningRecord | None = None
    fit: FitRecord | None = None
    tree: Branch | None = None
    stage_seconds: dict[str, float] = {}
    lineage: Lineage | None = None
    changes: Changes | None = None
    edits: list[ListedEdit] = []
    edited_in: str | None = None  # the folder whose topics.toml corrects these topics
    model: str | None = None  # the checksum of the one that `assign` used

    @property
    def date_order(self) -> str | None:
        """As found, or else as given."""
        given = self.settings.get("date_order")
        return (self.input.date_order if self.input else None) or (str(given) if given else None)

    @property
    def new_topics(self) -> dict[int, str | None]:
        """Those that the last run lacked, each with the name of the one that it was split from, if any."""
        if not self.changes:
            return {}
        born = set(self.lineage.new_cluster_ids) if self.lineage else set()
        parts = ((part.cluster_id, each.whole.name) for each in self.changes.split for part in each.parts)
        return {key: name for key, name in parts if key in born} | {
            each.cluster_id: None for each in self.changes.new
        }

    @property
    def needs_refit(self) -> bool:
        """Whether `assign` met poor fits well above the model's rate: twice as many, and 5 points more."""
        if self.command != "assign" or not self.separation or self.separation.poor_fit_rows < LEAST_POOR_FITS:
            return False
        seen, expected = self.separation.poor_fit_share or 0, self.separation.expected_poor_fit_share
        return seen >= max(2 * expected, expected + 0.05)
