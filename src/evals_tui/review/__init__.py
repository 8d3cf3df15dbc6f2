"""A reviewer's triage: what comes next, undo, pending saves and drafts. Nothing here draws."""
