"""Compiled building blocks and the thread pool. Nothing here knows of columns or models."""
