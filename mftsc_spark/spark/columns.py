"""Columns of a document frame, named so that no input column can clash with them."""

TEXT = "_mftsc_text"  # string; may be null, blank, oversized or invalid UTF-8
UNREADABLE = "_mftsc_unreadable"  # boolean: the row could not be parsed
ITEMS = "_mftsc_items"  # array of strings: a basket, in place of TEXT
VECTOR = "_mftsc_vector"  # array of floats, with --vectors
TIME = "_mftsc_time"  # date, with --time
STATUS = "_mftsc_status"  # integer: why a row is turned away before it reaches Python, or null
RESULT = "_mftsc_result"  # struct: the assignment, until its fields become columns
ID = "_mftsc_id"  # long or string: what an example is known by; null if there is none
IS_NEW = "_mftsc_is_new"  # boolean: the row may raise an alert
