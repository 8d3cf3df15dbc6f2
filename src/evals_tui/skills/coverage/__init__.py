"""Which of a skill's seams its cases cover."""
