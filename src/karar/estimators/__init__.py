"""The public classes: each a learner, with scikit-learn's base classes mixed in."""
