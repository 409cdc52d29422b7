"""Binary, multinomial and ordinal regression: one Newton loop, a likelihood and a penalty.

It has `likelihoods/`, `solvers/`, `inference/` (errors and tests), `effects/` (what a model keeps)
and `tables/` (what is asked of a whole fit). `fit.py` puts them together.

Kernels work on *slots*: one for each number, code and word (`models/slots.py`). A matrix maps the
solver's parameters to the slots. Reference levels, centring, scaling, dropped terms and the
average that an unknown cell stands at all live in that matrix (`models/design.py`), so no kernel
knows of them.

An `Objective` is a `Likelihood` (`multinomial.py`, `cumulative.py`) plus a `Penalty`, and
`newton.py` minimises any of them. It stops when a step would barely change any row's score, since
a tolerance on the gradient stops early on rare events, and it bounds each step, so that no rare
level overshoots (`steps.py`). A long table starts from a sample's fit and takes gradient passes
with the sample's Hessian (`head_start.py`); one exact Hessian then proves the optimum, or
continues the fit, and gives the standard errors. Wide penalised fits form no Hessian
(`quasi_newton.py`), and a wide lasso solves on the terms that may be non-zero (`working_set.py`).
`separation.py` has the three tests for separation, from the cheapest. The bootstrap of a plain
logistic fit holds a small dense design, and falls back on the whole fit
(`evaluation/validation/fixed_design.py`).

A column with a random intercept has no terms in the design, so θ holds only fixed effects.
`mixed.py` minimises their marginal likelihood (`laplace.py`, checked by `quadrature.py`), and the
levels' modes go into the ledger like any category's effects. `passes/random_columns.py` chooses
the columns.
"""
