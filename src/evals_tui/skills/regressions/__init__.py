"""Past incidents, and whether each is still guarded."""
