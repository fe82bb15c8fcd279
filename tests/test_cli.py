import subprocess
import sys
from contextlib import contextmanager

import pytest

from mftsc_spark.cli import app, main


@pytest.fixture
def settings_of(monkeypatch):
    """The settings that the arguments come to, with no run."""

    class Parsed(BaseException):
        pass

    @contextmanager
    def stop(settings, flags, inputs=()):
        raise Parsed(settings)
        yield

    monkeypatch.setattr(app, "running", stop)

    def parse(*arguments):
        with pytest.raises(Parsed) as parsed:
            main([str(each) for each in arguments])
        return parsed.value.args[0]

    return parse


def test_flags_win_over_the_file(settings_of, tmp_path):
    (tmp_path / "words.txt").write_text("\ufeff# ours\nacme\r\nticket\n")
    (tmp_path / "a.toml").write_text(
        'out = "o"\nk = 3\nrefine = false\ntext = "body"\nstop-words = "words.txt"'
    )
    settings = settings_of("cluster", "in", "--config", tmp_path / "a.toml", "-k", 9)
    assert (settings.k, settings.refine, settings.text, settings.stop_words) == (
        9,
        False,
        ("body",),
        ("acme", "ticket"),
    )
    assert settings_of("assign", "model", "in", "--config", tmp_path / "a.toml").text == ("body",)


def test_spark_settings_in_a_table_keep_their_dotted_names(settings_of, tmp_path):
    (tmp_path / "a.toml").write_text(
        'master = "local"\n[conf]\nspark.driver.memory = "8g"\n"spark.ui.enabled" = false\nspark.a.b = 2'
    )
    settings = settings_of(
        "cluster", "in", "--out", "o", "--config", tmp_path / "a.toml", "--conf", "spark.a.b=1"
    )
    assert settings.spark_conf() == {
        "spark.master": "local",
        "spark.driver.memory": "8g",
        "spark.ui.enabled": "false",
        "spark.a.b": "1",
    }


def test_one_file_still_serves_mine_and_the_default_method(settings_of, tmp_path):
    (tmp_path / "a.toml").write_text('out = "o"\nminer = "direct"\nmin_support = 5')
    commands = (["mine"], ["cluster", "--method", "mftsc"], ["cluster"])
    miners = [settings_of(*command, "in", "--config", tmp_path / "a.toml").miner for command in commands]
    assert miners == ["direct", "direct", "auto"]


@pytest.mark.parametrize(("written", "value"), [("1", 1), ("1.0", 1.0), ("0.07", 0.07)])
def test_a_support_with_a_point_is_a_share(settings_of, written, value):
    assert repr(settings_of("mine", "in", "--out", "o", "--min-support", written).min_support) == repr(value)


@pytest.mark.parametrize(
    ("arguments", "toml", "message"),
    [
        ("cluster in", "", "--out is required"),
        ("cluster in --out o -k 1001", "", "-k is 1001: it should be less than or equal to 1000"),
        ("cluster in --out o", "metod = 1", "no setting 'metod'. Did you mean 'method'?"),
        ("cluster in --out o", "k = ", "not valid TOML"),
        ("cluster in --out o --conf x", "", "KEY=VALUE"),
        ("cluster in --out o", "[conf]\nk = 3", "Move it above the line [conf]"),
        ("cluster in --out o", "[conf]\nspark.jars = ['a']", "spark.jars in"),
        (
            "cluster in --out o --miner fpgrowth",
            "",
            "--miner is 'fpgrowth': the method cohesive does not use it",
        ),
        ("cluster in --out o --method cgftp --mismatch 1", "", "Leave it out, or choose cohesive or mftsc."),
        ("cluster in --out o --method mftsc", "split_trials = 2", "--split-trials is 2: the method mftsc"),
        (
            "update in --out o --alert-rows 2",
            "",
            "--alert-rows is 2: it should be greater than or equal to 3",
        ),
        ("update in --out o", "fresh = true", "Start over with `mftsc cluster --fresh`"),
        ("update in --out o --language de", "", "No such option"),
        ("mine in --out o", "", "--min-support is required"),
        ("mine in --out o --min-support 5%", "", "not a count such as 7"),
    ],
)
def test_usage_errors_exit_with_2(capsys, tmp_path, arguments, toml, message):
    (tmp_path / "a.toml").write_text(toml)
    with pytest.raises(SystemExit) as stopped:
        main([*arguments.split(), "--config", str(tmp_path / "a.toml")])
    assert stopped.value.code == 2
    assert message in capsys.readouterr().err


def test_missing_java_gets_one_line(tmp_path):
    command = [sys.executable, "-m", "mftsc_spark", "cluster", "in.csv", "--out", "out"]
    done = subprocess.run(command, env={"PATH": str(tmp_path)}, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Spark needs Java 17") and done.stderr.count("\n") == 1


@pytest.mark.processes
def test_the_first_example_runs_quietly(tmp_path, request):
    tickets = request.config.rootpath / "examples/tickets.csv"
    command = [sys.executable, "-m", "mftsc_spark", "cluster", tickets, "--time", "opened", "--out", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "900 documents in 6 topics" in done.stdout
    assert done.stdout.splitlines()[-1] == f"Report: {next(tmp_path.glob('out/runs/*/report.html'))}"
    assert "WARN" not in done.stderr and [path.name for path in tmp_path.iterdir()] == ["out"]
