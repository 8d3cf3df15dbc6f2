"""The refusal detector and its cues."""
