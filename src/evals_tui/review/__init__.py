"""Verdict records, which verdicts stand, and refusal detection."""
