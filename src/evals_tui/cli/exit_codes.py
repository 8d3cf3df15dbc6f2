"""Every exit code."""

OK = 0
NOT_READY = 1
"""Also given when `verify`, `compare` or an audit finds a fault."""
BAD_INPUT = 2
"""Bad usage, a rejected fixture, or a file that can't be read or written."""
INVALID_PLAN = 3
AWAITING_REVIEW = 4
SIGNALLED = 128
"""Plus the signal's number: 130 for Ctrl-C, 143 for SIGTERM."""
