"""From paths and table names to a document frame, with one row for each input row.

`listing` finds the files and `formats` says what they are. A `Source` reads them: Spark does, or one of the
`parsers`. `document_frame` chooses the columns from the source's first rows, and has it read only those.
"""
