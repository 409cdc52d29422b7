"""karar's best model beside two tree ensembles, on the same folds: python benchmarks/quality.py"""

import warnings
from pathlib import Path

from sklearn.datasets import load_digits, load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import karar

EXAMPLES = Path(__file__).parents[1] / "examples"
PEERS = {
    "random forest": RandomForestClassifier(500, random_state=0),
    "gradient boosting": HistGradientBoostingClassifier(random_state=0),
}


def tables():
    yield "German credit", karar.read(EXAMPLES / "german_credit.csv"), "risk"
    yield "Penguins", karar.read(EXAMPLES / "penguins.csv"), "species"
    yield "House votes", karar.read(EXAMPLES / "house_votes.csv"), "party"
    yield "Iris", *load_iris(return_X_y=True)
    yield "Digits", *load_digits(return_X_y=True)


def main():
    warnings.simplefilter("ignore", karar.Note)
    print("| Table | Model | AUC | Log loss | Accuracy |")
    print("|---|---|---|---|---|")
    for name, X, y in tables():
        ours, theirs = karar.compare(X, y), karar.compare(X, y, models=PEERS)
        assert (ours.out_of_fold.folds == theirs.out_of_fold.folds).all()
        chosen, by_auc = ours.table.row(0, named=True), ours.table.top_k(1, by="auc").to_dicts()[0]
        rows = {f"**{chosen['model']}** (chosen)": chosen}
        if by_auc["auc"] > chosen["auc"] + 5e-5:
            rows[f"{by_auc['model']} (highest AUC)"] = by_auc
        rows |= {row["model"]: row for row in theirs.table.sort("model").to_dicts()}
        for position, (model, row) in enumerate(rows.items()):
            figures = f"{row['auc']:.4f} | {row['log_loss']:.3f} | {row['accuracy']:.1%}"
            print(f"| {'' if position else name} | {model} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
