"""karar turns a real table into a classifier that its user can defend."""

__version__ = "0.1.0"
