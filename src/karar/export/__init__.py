"""A fitted model as a plain record, and that record as JSON and as SQL."""
