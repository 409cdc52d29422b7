"""The additive model: a curve for each column, and surfaces for a few pairs.

Its curves and surfaces are the ledger's `shapes` (`models/shapes.py`), so scoring, explanations
and SQL need none of the fitting code here. `fit.py` has the order of the steps.

- A fit keeps two bytes for each cell, and a pass sums the residuals at the knots (`cells.py`).
- Each term is a set of directions with independent priors (`bases.py`).
- The Hessian is a full matrix only among the few hundred directions that the data determine, and
  is diagonal elsewhere (`curvature.py`). It starts L-BFGS (`solver.py`), and gives the update of
  the smoothness (`smoothness.py`).
"""
