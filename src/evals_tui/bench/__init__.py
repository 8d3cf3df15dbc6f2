"""Experiments on a case: other prompts, drafts of subject files, and what sets a refusal off. No evidence."""
