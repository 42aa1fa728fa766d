"""A review's stages, one to a file. `pipeline.py` calls them in order."""
