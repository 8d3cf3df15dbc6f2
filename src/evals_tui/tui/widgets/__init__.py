"""Widgets that know nothing of fixtures."""
