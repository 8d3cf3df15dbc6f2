"""Reading what was said: an agent's transcript, and whether the answer is a refusal."""
