"""Models that are a prior and a density for each class, fitted from sums over the rows."""
