"""Finds paths that keep the names of an outline, and the documents pinned to them."""
