"""Encoders that are given by name: choosing one, finding its files, running it, and its cache."""
