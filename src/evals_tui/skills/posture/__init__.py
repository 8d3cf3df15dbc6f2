"""Whether each skill has a real evaluation, and scaffolds for those that don't."""
