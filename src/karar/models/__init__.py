"""Sums to fitted models. A fitted model is plain data that scores a block."""
