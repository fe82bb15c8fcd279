"""Which parts of the package may know of which."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "mftsc_spark"


def imports():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield path.relative_to(PACKAGE), (prefix + alias.name).split(".")


def test_only_spark_imports_pyspark():
    assert {path.parts[0] for path, name in imports() if name[0] == "pyspark"} == {"spark"}


def test_no_two_files_share_a_name():
    names = Counter(path.name for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []


def test_the_command_line_starts_without_heavy_imports():
    code = "import sys, mftsc_spark.cli; print(sorted({'pyspark', 'numpy', 'rich'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
