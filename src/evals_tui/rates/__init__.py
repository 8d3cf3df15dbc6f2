"""How often a run is wrong, and whether that has changed."""
