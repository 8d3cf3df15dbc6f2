"""The terminal app. It draws and takes keys; no rule is decided here."""
