"""Failures of the platform, told from those of the data by the Java trace."""

import re

from mftsc_spark.errors import AccessDenied, PlatformError

FULL_DISK = re.compile("No space left on device|Disk quota exceeded|QuotaExceededException")

_LOST_WORKER = re.compile("Python worker exited unexpectedly|ExecutorLostFailure")
_DENIED = re.compile(
    r"Access(Denied|Control)Exception|Permission denied|NoAuthWithAWS|Status ?[Cc]ode[:=] ?40[13]\b"
)
_ANSWERED = re.compile(  # by a store that works: it is the request that is wrong
    "(FileNotFound|ParentNotDirectory|FileAlreadyExists|InvalidPath|UnknownStore|ClassNotFound|Python)Exception"
    "|NoClassDefFoundError|OutOfMemoryError"
)
# Damaged data fails in a decoder, after the store's client has returned, so such a trace has none of these.
_STORE_OR_NETWORK = re.compile(
    r"hadoop\.(fs\.(s3a|azure\w*)|hdfs|ipc)\.|com\.(amazon(aws)?|google\.cloud\.hadoop)\.|software\.amazon\."
    r"|java\.net\.(Connect|Socket\w*|UnknownHost|NoRouteToHost)Exception|MetaStoreClient|TTransportException"
    r"|Input/output error|Stale file handle"
)
_EXCEPTION = re.compile(r"^(?:Caused by)?: (.+)", re.MULTILINE)


def platform_failure(error: BaseException, doing: str = "go on") -> PlatformError | None:
    """None unless this exception of Spark's or Hadoop's is one."""
    trace = str(error)
    if lost := _LOST_WORKER.search(trace):
        return PlatformError(
            f"Cannot {doing}: a task lost its process on every try ({lost[0]}). It may have been killed for "
            "lack of memory. Run it again, with more memory or fewer cores."
        )
    if _DENIED.search(trace):
        return AccessDenied(doing, _cause(trace, _DENIED))
    if _STORE_OR_NETWORK.search(trace) and not (_ANSWERED.search(trace) or FULL_DISK.search(trace)):
        return PlatformError(
            f"Cannot {doing}: a store or the metastore has an outage ({_cause(trace, _STORE_OR_NETWORK)}). "
            "Run it again once that answers."
        )
    return None


def _cause(trace: str, sign: re.Pattern[str]) -> str:
    """The outermost exception that shows the sign, since that one names the file. Spark's own repeat it."""
    lines = [line for line in _EXCEPTION.findall(trace) if not line.startswith("org.apache.spark.")]
    line = next(filter(sign.search, lines), lines[-1] if lines else trace.strip().partition("\n")[0])
    return re.sub(r"(\b[a-z]\w*\.)+(?=[A-Z]\w*(Exception|Client))", "", line)[:500].rstrip(". ")
