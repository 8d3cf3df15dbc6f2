"""What the viewer shows, built from scores. These modules hold no state and take no keys."""
