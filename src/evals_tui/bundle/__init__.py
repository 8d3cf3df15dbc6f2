"""Records on disk: append, read, merge and prune."""
