"""Nearest neighbours: a float32 screen over panels of rows, then exact distances and votes."""
