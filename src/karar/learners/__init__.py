"""A model's settings, with `fit` and the methods of a fitted model.

Nothing here imports scikit-learn, which would double the command line's start-up time. The public
classes in `estimators` are these, with scikit-learn's base classes mixed in.
"""
