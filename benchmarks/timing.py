"""Time a whole command, cold, and watch the memory of all its processes."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MFTSC = [sys.executable, "-m", "mftsc_spark"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float  # the peak of the summed resident memory
    cores: float  # busy, on average, on the whole machine


def timed(*command: object) -> Timing:
    """The clock stops when the command ends, or prints only `done`."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        psutil.cpu_percent()
        start, peak, before = time.perf_counter(), 0, set()
        process = psutil.Popen([str(part) for part in command], stdout=output, stderr=errors)
        while process.poll() is None and output.tell() != len("done\n"):
            with suppress(psutil.Error):
                now = {process, *process.children(True)}
                # For a moment, a command that the JVM spawns seems to hold all the JVM's memory too.
                peak, before = max(peak, sum(each.memory_info().rss for each in now & before)), now
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.25)
        timing = Timing(
            time.perf_counter() - start, peak / 1e9, psutil.cpu_percent() * psutil.cpu_count() / 100
        )
        if process.wait():
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read()[-3000:]}")
    return timing


def ours(command: str, *arguments: object, out: Path, launcher: tuple[str, ...] = ()) -> Timing:
    shutil.rmtree(out, ignore_errors=True)
    return timed(*launcher, *MFTSC, command, *arguments, "--out", out)


def job(command: str) -> list[object]:
    """Under spark-submit, with the settings that we ship for one machine."""
    programs, root = Path(sys.executable).parent, Path(__file__).parents[1]
    path = f"PATH={programs}{os.pathsep}{os.environ['PATH']}"
    settings = ("--properties-file", root / "conf/local.properties")
    return ["env", path, "spark-submit", *settings, root / f"jobs/{command}_job.py"]


def submitted(*arguments: object, out: Path) -> Timing:
    shutil.rmtree(out, ignore_errors=True)
    return timed(*job("cluster"), *arguments, "--out", out)


def through_python(source: Path, k: int, out: Path) -> Timing:
    return timed(sys.executable, Path(__file__).with_name("through_python.py"), source, k, out)


def peer(job: str, source: Path, out: Path, extra: object = 0) -> Timing:
    return timed(sys.executable, Path(__file__).with_name("peers.py"), job, source, out, extra)
