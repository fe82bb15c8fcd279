"""A run's watch for emerging issues: it counts words during the pass, and compares with the run before."""

import logging
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Self

import pyarrow as pa

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.alerts.issue import Issue
from mftsc_spark.alerts.lookout import Lookout
from mftsc_spark.alerts.night import Night, usual_rows
from mftsc_spark.model import TopicModel
from mftsc_spark.settings.command_settings import AssignSettings
from mftsc_spark.spark.assignment import write_assignments
from mftsc_spark.spark.columns import IS_NEW
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.holders import draw_holders
from mftsc_spark.spark.inputs.document_frame import DocumentFrame
from mftsc_spark.spark.new_rows import marked
from mftsc_spark.spark.runs.pending_run import PendingRun
from mftsc_spark.topics.predictor import Predictor

log = logging.getLogger(__name__)

TERM_COUNTS = "term_counts/part-00000.parquet"


@dataclass(frozen=True)
class Watched:
    night: Night
    new_rows: DocumentFrame


@dataclass(frozen=True)
class Watch:
    run: PendingRun
    lookout: Lookout
    parent: TopicModel | None  # of a model that learns from the run's rows

    @classmethod
    def of(
        cls, run: PendingRun, model_run: HadoopPath | None = None, parent: TopicModel | None = None
    ) -> Self:
        """`assign` has two pasts: its model's run, and its own last one. The longer history serves."""
        pasts = [_read(path) for path in (model_run, run.parent and run.parent.path) if path]
        history = max(
            (each.history for each in pasts), key=lambda each: each.rows, default=Lookout.none().history
        )
        return cls(run, Lookout(history, [issue for each in pasts[-1:] for issue in each.issues]), parent)

    @property
    def issues(self) -> list[Issue]:
        return self.lookout.issues

    def assign(
        self, documents: DocumentFrame, predictor: Predictor, settings: AssignSettings, since: date | None
    ) -> Watched:
        """The rows dated after `since` are new: all for `date.min`, and none for None."""
        frame, uri = marked(documents, since), str(self.run.path / "assignments")
        night = write_assignments(frame, predictor, self.run.run_id, settings, uri)
        return Watched(night, replace(documents, frame=frame.where(IS_NEW)))

    def alerts(self, watched: Watched, model: TopicModel, settings: AssignSettings) -> list[Alert]:
        night = watched.night
        if night.new.rows and not (self.lookout.history.rows or night.older.rows):
            log.warning(
                "No earlier run has counted its words, so emerging issues are found from the next run on"
            )
        lookout, alerts = self.lookout.after(
            night,
            partial(draw_holders, watched.new_rows.for_sampling, night.new.rows, model.predictor),
            model.predictor,
            model.tree,
            usual_rows(model.topics, model.tree, night, has_learned=self.run.command != "assign"),
            fewest_rows=settings.alert_rows,
            quotes=settings.quotes,
            earlier=self.parent.predictor if self.parent else None,
        )
        (self.run.path / TERM_COUNTS).write(lookout.data)
        return alerts


def _read(run: HadoopPath) -> Lookout:
    """A run of release 0.1.0 has none."""
    data = (run / TERM_COUNTS).read_if_present()
    try:
        return Lookout.none() if data is None else Lookout.parse(data)
    except (pa.ArrowException, OSError, ValueError, KeyError):
        log.warning("%s is damaged, so the counts of words start again", run / TERM_COUNTS)
        return Lookout.none()
