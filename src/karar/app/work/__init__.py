"""What runs in the worker's process. Nothing else in the app imports the numerical code."""
