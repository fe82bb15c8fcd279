"""From paths and table names to a document frame, with one row for each input row.

`inputs` finds the files and `formats` says what they are. Each format's reader gives a `Source`, a frame of
the input's own columns, and `documents` picks the text, the id and the rest from that.
"""

from mftsc_spark.spark.reading.documents import Documents, document_frame
from mftsc_spark.spark.reading.failures import explain_failure
from mftsc_spark.spark.reading.inputs import read_documents
from mftsc_spark.spark.reading.names import column

__all__ = ["Documents", "column", "document_frame", "explain_failure", "read_documents"]
