"""The processes that listen to stations."""
