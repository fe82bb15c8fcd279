import pytest
from pydantic import ValidationError

from mftsc_spark.settings.command_settings import OutputSettings


@pytest.mark.parametrize("run_id", ["2027-01-31", "7", "night_2.b", "20270131T000000+0000"])
def test_plain_run_ids_are_taken_as_written(run_id):
    assert OutputSettings(out="out", run_id=run_id).run_id == run_id


@pytest.mark.parametrize(
    "run_id", ["", ".", "..", "../x", "a/b", "a\\b", "_a", "a b", "a*", "12:00", "a~b", "a\n", "é", "a" * 101]
)
def test_a_run_id_that_is_not_a_plain_folder_name_is_refused(run_id):
    with pytest.raises(ValidationError, match="names a folder"):
        OutputSettings(out="out", run_id=run_id)


@pytest.mark.parametrize("table", ["", "a b", "a`b", "a;b", "a.b.c.d", "a."])
def test_a_table_name_that_is_not_an_identifier_is_refused(table):
    with pytest.raises(ValidationError, match=r"database\.table"):
        OutputSettings(out="out", table=table)
