"""The ways to a first clustering: the default one and the two papers'."""

from mftsc_spark.methods.cgftp import Cgftp
from mftsc_spark.methods.cohesive import Cohesive
from mftsc_spark.methods.mftsc import Mftsc

METHODS: dict[str, type[Cohesive | Mftsc | Cgftp]] = {"cohesive": Cohesive, "mftsc": Mftsc, "cgftp": Cgftp}
