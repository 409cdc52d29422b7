"""Bins, their weights of evidence, a regression on those, and whole points."""
