"""Blocks to sums. A solver asks a source for totals, and never sees where the rows are."""
