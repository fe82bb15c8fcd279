"""The place of the next run in a folder's history, or why it can have none."""

from itertools import count

from mftsc_spark.errors import UserError
from mftsc_spark.spark.runs.history import History
from mftsc_spark.spark.runs.manifest import Manifest
from mftsc_spark.spark.runs.run_ids import adds_a_word
from mftsc_spark.spark.runs.snapshots import StoredHistory

_ALL_ROWS = "run `mftsc cluster` on all the rows with a newer --run-id"


def place(history: History, out: str, command: str, run_id: str | None, now: str) -> Manifest:
    """A repeat keeps its place, and its parent while that is whole."""
    if run_id is None:
        times = (f"{now}-{number}" if number > 1 else now for number in count(1))
        run_id, where = next(time for time in times if time not in history.names), history.next_place()
    else:
        where = {"era": history.era_of(run_id), "anchor": run_id}
    run = Manifest(run_id=run_id, folder=run_id, command=command)
    if other := next((each for each in history.runs if each.series != run.series), None):
        raise UserError(f"{out} holds runs of `mftsc {other.series}`. Choose another --out.")
    if repeated := history.find(run_id):
        where = repeated.model_dump(include={"era", "anchor", "step", "parent"})
    elif where.get("era", 0) is None:
        raise UserError(
            f"--run-id {run_id} does not sort with the ids in {out}, such as {history.runs[-1].anchor}. Give "
            "one like that, or leave --run-id out to follow the latest run."
        )
    run = run.but(**where)
    whole = [other.run_id for other in history.before(run) if not other.trimmed]
    return run if not whole or run.parent in whole else run.but(parent=whole[-1])


def continued(history: History, run: Manifest, *, fresh: bool) -> Manifest | None:
    """The run whose topics it takes. Only --fresh makes a repeat leave the ids of the run it replaces."""
    parent, repeated = history.find(run.parent), history.find(run.run_id)
    if fresh or not parent or parent.trimmed or (repeated and not parent.shares_ids_with(repeated)):
        return None
    return parent


def nothing_to_update(out: str) -> UserError:
    return UserError(f"{out} holds no topics to update. Run `mftsc cluster` with this --out first.")


def require_fit(history: History, out: str, run: Manifest, *, fresh: bool) -> None:
    """Refuse a run that would fork the ids, count rows twice or lose some."""
    if run.is_update:
        _require_update_fits(history, out, run)
    else:
        _require_same_ids_as_later_updates(history, run, fresh=fresh)


def _require_update_fits(history: History, out: str, run: Manifest) -> None:
    """It must add rows to a `cluster` run, once, and with that run's ids."""
    parts, repeated = history.parts(run), history.find(run.run_id)
    if repeated and not repeated.is_update:
        raise UserError(
            f"Run {run.run_id} of `mftsc cluster` holds all the rows up to it, so an update cannot replace "
            "it. Give a newer --run-id."
        )
    if parts[0].is_update:
        if later := next((other for other in history.after(run) if not other.is_update), None):
            raise UserError(
                f"Update {run.run_id} has no `cluster` run before it. If its rows are not among those of run "
                f"{later.run_id}, add them with a newer --run-id, or with none."
            )
        raise nothing_to_update(out)
    for other in history.runs:
        if other.is_update and not repeated and adds_a_word(run.run_id, other.run_id):
            raise UserError(
                f"Update {run.run_id} would add its rows to those of {other.run_id}. To replace those, pass "
                f"--run-id {other.run_id}. To add others, leave --run-id out."
            )
    parent = continued(history, run, fresh=False)
    if not parent or not parent.shares_ids_with(parts[-2]):
        cure = f"To replace its rows, {_ALL_ROWS}" if repeated else "Add its rows with no --run-id"
        raise UserError(
            f"Update {run.run_id} would continue run {parts[-2].run_id}, whose model --keep-runs has "
            f"deleted. {cure}."
        )


def _require_same_ids_as_later_updates(history: History, run: Manifest, *, fresh: bool) -> None:
    """For a `cluster` run, whose assignments will be listed with theirs."""
    later = history.after(run)
    if not later or not later[0].is_update:
        return
    if fresh:
        raise UserError(
            f"--fresh would give run {run.run_id} other ids than update {later[0].run_id}, which adds to its "
            f"rows. Leave --fresh out, or {_ALL_ROWS}."
        )
    source = continued(history, run, fresh=False) or history.find(run.run_id)
    if not source or source.trimmed or not source.shares_ids_with(later[0]):
        raise UserError(
            f"Run {run.run_id} cannot have the same ids as update {later[0].run_id}, which adds to its rows: "
            f"the model that it needs has been deleted. Instead, {_ALL_ROWS}."
        )


def require_known_latest(stored: StoredHistory, out: str) -> None:
    """With no snapshot, nothing else tells which ids the latest run gave out."""
    latest = stored.latest
    if latest and not stored.has_snapshot and not stored.history.find(latest.run.partition("~")[0]):
        raise UserError(
            f"The latest run, {out}/runs/{latest.run}, is missing or damaged. Restore it from a copy, or run "
            "`mftsc cluster --fresh` with a new --run-id."
        )
