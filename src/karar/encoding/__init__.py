"""Frames to blocks: the blueprint, derived terms and the target."""
