"""Questions about a folder of skills."""
