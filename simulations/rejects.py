"""What reject inference gains or loses, where the refused applicants' outcomes are known."""

import warnings

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import karar

TABLES, ROWS, ACCEPTED = 30, 20_000, 0.7
# How much the old policy knew that the table lacks, and how much of it was chance.
POLICIES = {
    "The table's columns, with overrides": (0, 1),
    "The table's columns, strictly": (0, 0),
    "Something else too": (1, 0.5),
}
METHODS = {
    "None": {},
    "Fuzzy": {"reject_inference": "fuzzy"},
    "Parcelling": {"reject_inference": "parcelling"},
    "Fuzzy, odds × 3": {"reject_inference": "fuzzy", "reject_odds": 3},
    "Parcelling, odds × 3": {"reject_inference": "parcelling", "reject_odds": 3},
}


def applicants(rng, hidden, chance):
    x, unseen = rng.normal(size=(ROWS, 5)), rng.normal(size=ROWS)
    known = x @ [0.8, 0.6, 0.4, 0.3, 0.2]
    bad = rng.random(ROWS) < expit(-2.6 + known + 0.8 * unseen)
    judged = known + hidden * unseen + chance * rng.normal(size=ROWS)
    return pl.DataFrame(x), 1 * bad, judged <= np.quantile(judged, ACCEPTED)


def trial(seed, policy):
    """Each method's Gini on new applicants, and its mean risk of the refused over their rate."""
    rng = np.random.default_rng(seed)
    (X, y, accepted), (new, truth, kept) = (applicants(rng, *policy) for _ in range(2))
    seen = pl.Series(y).scatter(np.flatnonzero(~accepted), None)
    fits = [*((seen, options) for options in METHODS.values()), (y, {})]
    for labels, options in fits:
        risks = karar.Scorecard(event=1, **options).fit(X, labels).predict_proba(new)[:, 1]
        yield 2 * roc_auc_score(truth, risks) - 1, risks[~kept].mean() / truth[~kept].mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    found = [np.mean([[*trial(k, p)] for k in range(TABLES)], axis=0) for p in POLICIES.values()]
    print(f"| The old policy went by | {' | '.join(POLICIES)} |\n|---|---|---|---|")
    for k, name in enumerate([*METHODS, "All outcomes known"]):
        print(f"| {name} | {' | '.join(f'{f[k, 0]:.3f}; {f[k, 1]:.2f}' for f in found)} |")
