"""The views of an open fixture, and their panes."""
