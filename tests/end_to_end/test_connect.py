import sys
from pathlib import Path

import pyspark
import pytest

pytestmark = pytest.mark.processes


@pytest.mark.skipif(pyspark.__version__ < "4", reason="pyspark ships the Connect server from 4.0")
def test_pyspark_client_on_a_server_that_refuses_caching(machine, first_night, tmp_path):
    port = machine.free_port()
    server = machine.submit(
        "local[2]",
        *("--conf", "spark.connect.grpc.binding.address=127.0.0.1"),
        *("--conf", f"spark.connect.grpc.binding.port={port}"),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"),
    )
    server.run_until(lambda: "Spark Connect server started" in server.output)
    client = Path(__file__).with_name("connect_client.py")
    thin = machine.folder / "thin"
    machine.python(
        "-m", "pip", "install", "--no-deps", "--target", thin, f"pyspark-client=={pyspark.__version__}"
    ).finish()
    (thin / "py4j.py").write_text("raise ModuleNotFoundError('pyspark-client has no py4j')")
    given = (f"sc://127.0.0.1:{port}", machine.tickets, first_night, tmp_path)
    machine.start(sys.executable, client, *given, PYTHONPATH=str(thin)).finish()
    assert "Block rdd_" not in server.output
    assert "FileNotFoundException" not in server.output  # saving and loading print no stack trace
