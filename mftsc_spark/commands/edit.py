"""`mftsc rename`, `merge`, `split`, `ignore` and `teach`: each adds one edit to topics.toml."""

from collections.abc import Callable

from mftsc_spark.errors import UserError
from mftsc_spark.model import TopicModel
from mftsc_spark.spark.runs.lock import AnyPath, locked
from mftsc_spark.spark.runs.topics_file import folder_at, write_guidance


def edit(out: AnyPath, change: Callable[[TopicModel], TopicModel]) -> tuple[TopicModel, TopicModel]:
    """The folder's model before and after. A change that is refused leaves the file as it was."""
    if not folder_at(out).latest:
        raise UserError(f"{out} is not an output folder. Give the --out folder of `mftsc cluster`.")
    with locked(out.for_writing()) as lock:
        folder = folder_at(lock.out)
        before = TopicModel.of(folder, folder.next_id(0))
        after = change(before)
        write_guidance(lock, folder, after.guidance)
    return before, after
