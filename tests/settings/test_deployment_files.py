import tomllib
from pathlib import Path

import pytest

from mftsc_spark.settings.command_settings import ClusterSettings


@pytest.mark.parametrize("name", ["local", "cluster", "nightly"])
def test_the_file_holds_valid_settings_and_so_do_its_comments(name):
    text = (Path(__file__).parents[2] / f"conf/{name}.toml").read_text()
    lines = [line.removeprefix("# ") if " = " in line else line for line in text.splitlines()]
    values = tomllib.loads("\n".join(lines))
    assert ClusterSettings.checked(values | {"out": "out"}).text == ("subject", "body")
