"""How good a model is: metrics, cross-validation, cut-offs and drift."""
