"""One Matplotlib function for each picture. Each takes `ax=` and returns the Axes."""

from karar.plot.boundaries import boundary
from karar.plot.decisions import by_group, cut_offs, decision_curve, optimism
from karar.plot.effects import effect, importance, waterfall
from karar.plot.fitting import history
from karar.plot.forest import odds_ratio_curve, odds_ratios, risk_ratios
from karar.plot.groups import ellipses, projection
from karar.plot.markers import roc
from karar.plot.nomograms import nomogram
from karar.plot.performance import calibration, comparison, confusion, cost, precision_recall
from karar.plot.saving import save
from karar.plot.trends import trend

__all__ = [
    "boundary",
    "by_group",
    "calibration",
    "comparison",
    "confusion",
    "cost",
    "cut_offs",
    "decision_curve",
    "effect",
    "ellipses",
    "history",
    "importance",
    "nomogram",
    "odds_ratio_curve",
    "odds_ratios",
    "optimism",
    "precision_recall",
    "projection",
    "risk_ratios",
    "roc",
    "save",
    "trend",
    "waterfall",
]
