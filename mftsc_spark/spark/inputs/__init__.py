"""From paths and table names to a document frame, with one row for each input row.

`opening` finds the files and `formats` says what they are. Each format's reader gives a `Source`, a frame of
the input's own columns, and `document_frame` picks the text, the id and the rest from that.
"""
