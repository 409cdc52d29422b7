"""A model's ledger as one SELECT, built from sqlglot expressions and never from text."""
