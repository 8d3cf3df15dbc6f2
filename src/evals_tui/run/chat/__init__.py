"""`chat`: a ready command that asks an OpenAI-compatible endpoint."""
