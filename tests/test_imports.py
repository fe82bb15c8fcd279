"""Which parts of the package may know of which."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "mftsc_spark"

# Each may import only those after it, and itself.
LAYERS = """__main__ cli commands spark local_fit updating fit meaning ancestry model model_parts
    folder migration model_format report breakdown methods alerts naming topics
    clustering termsets features text matrices settings stages compiling records errors __version__"""
ORDER = LAYERS.split()


def imports():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield path.relative_to(PACKAGE), (prefix + alias.name).split(".")


def test_only_spark_imports_pyspark():
    assert {path.parts[0] for path, name in imports() if name[0] == "pyspark"} == {"spark"}


def layer(name):
    return name.removesuffix(".py")


def test_every_folder_and_module_has_its_place_in_the_order():
    found = {layer(path.relative_to(PACKAGE).parts[0]) for path in PACKAGE.rglob("*.py")}
    assert found - {"__init__"} == set(ORDER) - {"__version__"}


def test_imports_run_downward():
    ours = [(path, name) for path, name in imports() if name[0] == "mftsc_spark"]
    assert [
        (path, name) for path, name in ours if name[1] not in ORDER[ORDER.index(layer(path.parts[0])) :]
    ] == [(Path("model.py"), ["mftsc_spark", "local_fit", "fit_texts"])]  # TopicModel.fit, when it is called


def test_reading_and_publishing_do_not_know_of_each_other_or_the_estimator():
    within = {
        (path.parts[1], name[2])
        for path, name in imports()
        if path.parts[0] == "spark" and name[:2] == ["mftsc_spark", "spark"]
    }
    assert {("inputs", "inputs"), ("runs", "runs")} < within
    assert not within & {("inputs", "runs"), ("runs", "inputs")}
    assert {source for source, target in within if target == "estimator"} == {"estimator"}


def test_no_two_files_share_a_name():
    names = Counter(path.name for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []


def test_the_command_line_starts_without_heavy_imports():
    code = "import sys, mftsc_spark.cli; print(sorted({'pyspark', 'numpy', 'rich'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
