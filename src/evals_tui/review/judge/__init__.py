"""A command as a judge: it suggests verdicts, which order the work and are never evidence."""
