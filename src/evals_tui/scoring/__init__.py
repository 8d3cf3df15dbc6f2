"""Pure functions from a fixture, its records and the date to outcomes, claims and readiness."""
