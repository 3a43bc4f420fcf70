"""Sampling in a tree: the start of a fit, its two kinds of chain, and growth."""
