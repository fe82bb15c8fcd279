"""From paths and table names to a document frame, with one row for each input row.

`inputs` finds the files and `formats` says what they are. Each format's reader gives a `Source`, a frame of
the input's own columns, and `documents` picks the text, the id and the rest from that.
"""

from mftsc_spark.spark.inputs.column_names import column
from mftsc_spark.spark.inputs.document_frame import Documents, document_frame
from mftsc_spark.spark.inputs.failures import explain_failure
from mftsc_spark.spark.inputs.opening import read_documents

__all__ = ["Documents", "column", "document_frame", "explain_failure", "read_documents"]
