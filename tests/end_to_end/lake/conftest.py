"""Real stores on 127.0.0.1, from what scripts/test-lake puts in .lake/."""

import http.client
import json
import os
import socket
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow.fs
import pyspark
import pytest
from pyspark.sql import SparkSession

from mftsc_spark.spark.hadoop import Hadoop, HadoopPath

LAKE = Path(__file__).parents[3] / ".lake"
HAS_JARS = pyspark.__version__ < "4"  # S3A's and Iceberg's are built for 3.5
JARS = {"spark.driver.extraClassPath": f"{LAKE}/jars/*"} if HAS_JARS else {}


@pytest.fixture(scope="session", autouse=True)
def lake():
    if not (LAKE / "installed").exists():
        pytest.skip("run scripts/test-lake")
    os.environ |= {"HADOOP_USER_NAME": "analyst", "AWS_EC2_METADATA_DISABLED": "true"}
    return LAKE


@pytest.fixture(scope="session")
def spark(lake, tmp_path_factory):
    """With the jars, and a Hive metastore."""
    home = tmp_path_factory.mktemp("metastore")
    conf = JARS | {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(home),
        "spark.driver.extraJavaOptions": f"-XX:TieredStopAtLevel=1 -Dderby.system.home={home}",
        "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:{home}/db;create=true",
    }
    session = SparkSession.builder.master("local[2]").config(map=conf).enableHiveSupport().getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


def is_listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


class Store:
    """Hands out empty folders, and reads output folders as a user's script would."""

    def __init__(self, spark, root, conf):
        self.spark, self.root, self.conf = spark, root, conf
        for key, value in conf.items():
            spark.conf.set(key, value)

    @property
    def flags(self):
        """For a job in a process of its own."""
        conf = JARS | {f"spark.hadoop.{key}": value for key, value in self.conf.items()}
        return [part for key, value in conf.items() for part in ("--conf", f"{key}={value}")]

    def folder(self):
        return Hadoop(self.spark).path(f"{self.root}/{uuid.uuid4().hex[:8]}")

    @staticmethod
    def latest(out):
        return json.loads((out / "latest.json").read())

    def assignments(self, out):
        return self.spark.read.parquet(*(str(out / path) for path in self.latest(out)["assignments"]))

    def states_during(self, out, action):
        """What a kill before each change would leave, once the lock has lapsed."""
        states = []

        def keep():
            states.append(self.folder())
            self.copy(out, states[-1])

        with self.before_each_change(keep):
            action()
        keep()
        return states


class Hdfs(Store):
    def copy(self, source, target):
        source.copy(target)
        for name in target.names():
            if name.startswith("_lock-"):
                (target / name).delete()

    @contextmanager
    def before_each_change(self, do):
        """Each of these is one step in HDFS, but for writing a file, which nothing names yet."""
        one_at_a_time, is_inside = threading.RLock(), []

        def preceded(change):
            def changed(path, *arguments):
                with one_at_a_time:
                    if not is_inside and (change.__name__ == "replace" or "_lock-" not in path.uri):
                        is_inside.append(True)
                        do()
                        is_inside.clear()
                    return change(path, *arguments)

            return changed

        with pytest.MonkeyPatch.context() as patch:
            for name in ("write", "replace", "move", "copy", "delete"):
                patch.setattr(HadoopPath, name, preceded(getattr(HadoopPath, name)))
            yield


class Gateway(ThreadingHTTPServer):
    """Between S3A and the S3 server. It logs each request, and answers with whatever status `fault` gives."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Forwarding)
        self.behind, self.log, self.one_at_a_time = port, [], threading.Lock()
        self.fault = lambda method, path: None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_):
        """A killed job hangs up."""


class Forwarding(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.one_at_a_time:
            self.server.log.append((self.command, self.path))
            if status := self.server.fault(self.command, self.path):
                code = {403: "AccessDenied", 503: "SlowDown"}[status]
                body = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()
                headers = [("Content-Length", len(body))]
            else:
                behind = http.client.HTTPConnection("127.0.0.1", self.server.behind)
                asked = {key: value for key, value in self.headers.items() if key != "Expect"}
                behind.request(self.command, self.path, body, asked)
                answer = behind.getresponse()
                status, headers, body = answer.status, answer.getheaders(), answer.read()
                behind.close()
        self.send_response_only(status)
        for key, value in headers:
            if key != "Connection":
                self.send_header(key, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward


class S3(Store):
    def __init__(self, spark, port):
        self.gateway = Gateway(port)
        self.direct = pyarrow.fs.S3FileSystem(
            access_key="dummy",
            secret_key="dummy",
            region="us-east-1",
            endpoint_override=f"http://127.0.0.1:{port}",
            allow_bucket_creation=True,
        )
        self.direct.create_dir("lake")
        conf = {
            "endpoint": f"http://127.0.0.1:{self.gateway.server_port}",
            "path.style.access": "true",
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "access.key": "dummy",
            "secret.key": "dummy",
            "attempts.maximum": "0",  # so that a fault reaches us, and soon
            "retry.limit": "1",
            "retry.interval": "1ms",
            "retry.throttle.limit": "1",
            "retry.throttle.interval": "1ms",
        }
        super().__init__(spark, "s3a://lake", {f"fs.s3a.{key}": value for key, value in conf.items()})

    def copy(self, source, target):
        old, new = (each.uri.removeprefix("s3a://") for each in (source, target))
        for file in self.direct.get_file_info(pyarrow.fs.FileSelector(old, recursive=True)):
            if file.is_file and "_lock-" not in file.path:
                self.direct.copy_file(file.path, file.path.replace(old, new))

    @contextmanager
    def failing(self, fault):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(self.gateway, "fault", fault)
            yield

    def before_each_change(self, do):
        """Each request that changes an object: S3A makes several to rename or delete a folder."""
        return self.failing(
            lambda method, path: None if method in ("GET", "HEAD") or "_lock-" in path else do()
        )


@pytest.fixture(scope="session")
def s3(lake, spark, servers):
    if not HAS_JARS:
        pytest.skip("S3A's jars are for Spark 3.5")
    port = servers.free_port()
    server = servers.start(lake / "tools/bin/moto_server", "--host", "127.0.0.1", "--port", port)
    server.run_until(lambda: is_listening(port))
    return S3(spark, port)


@pytest.fixture(scope="session")
def hdfs(lake, spark, servers):
    """With permissions on. The tests and their jobs are `analyst`, who owns only a home folder."""
    home, address = servers.folder / "hdfs", f"hdfs://127.0.0.1:{servers.free_port()}"
    settings = {"fs.defaultFS": address, "hadoop.tmp.dir": home, "dfs.replication": 1}
    settings |= {"dfs.webhdfs.enabled": "false", "dfs.datanode.hostname": "127.0.0.1"}
    for name in (
        "namenode.http-address",
        "datanode.address",
        "datanode.http.address",
        "datanode.ipc.address",
    ):
        settings[f"dfs.{name}"] = "127.0.0.1:0"
    home.mkdir()
    pairs = [f"<property><name>{key}</name><value>{it}</value></property>" for key, it in settings.items()]
    for name in ("core-site.xml", "hdfs-site.xml"):
        (home / name).write_text(f"<configuration>{''.join(pairs)}</configuration>")

    def start(program, *arguments):
        java = lake / "java8/bin/java", "-Xmx256m", "-cp", f"{home}:{lake}/hdfs:{lake}/hdfs/*"
        return servers.start(*java, f"org.apache.hadoop.{program}", *arguments, HADOOP_USER_NAME="hdfs")

    start("hdfs.server.namenode.NameNode", "-format").finish()
    names = start("hdfs.server.namenode.NameNode")
    names.run_until(lambda: is_listening(int(address.rpartition(":")[2])))
    start("hdfs.server.datanode.DataNode")
    start("fs.FsShell", "-mkdir", "-p", "/user/analyst", "/private").finish()
    start("fs.FsShell", "-chown", "analyst", "/user/analyst").finish()
    start("fs.FsShell", "-chmod", "700", "/private").finish()
    store = Hdfs(spark, f"{address}/user/analyst", {"dfs.replication": "1"})
    (store.folder() / "first").write(b"It fails unless the data node is up.")
    return store


@pytest.fixture(params=["hdfs", "s3"])
def store(request):
    return request.getfixturevalue(request.param)
