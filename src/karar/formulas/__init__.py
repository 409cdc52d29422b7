"""One small language for derived variables and conditions, and the arithmetic that it becomes."""
