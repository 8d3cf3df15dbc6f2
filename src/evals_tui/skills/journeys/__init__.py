"""Bind requirements to the controls of a live app."""
