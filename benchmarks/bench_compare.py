"""Five folds of four models, beside the same scikit-learn pipelines on the same folds."""

import numpy as np
from harness import Timing, agree, benchmark, described, speedup, timed
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from workloads import mixed

import karar

NUMBERS, CODES = slice(0, 12), slice(12, None)
K = 15


class MixedNB(ClassifierMixin, BaseEstimator):
    """scikit-learn has a naive Bayes for each kind of column, and none for both."""

    def fit(self, X, y):
        self.numbers_ = GaussianNB().fit(X[:, NUMBERS], y)
        self.codes_ = CategoricalNB().fit(X[:, CODES], y)
        self.classes_ = self.codes_.classes_
        return self

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X):
        logs = self.numbers_.predict_joint_log_proba(X[:, NUMBERS])
        logs += self.codes_.predict_joint_log_proba(X[:, CODES]) - self.codes_.class_log_prior_
        return softmax(logs, axis=1)


def encoder(drop=None, sparse=False, level=1.0):
    levels = make_pipeline(
        OneHotEncoder(drop=drop, sparse_output=sparse), FunctionTransformer(lambda x: level * x)
    )
    return make_column_transformer(
        (StandardScaler(), NUMBERS), (levels, CODES), sparse_threshold=float(sparse)
    )


def pipelines():
    logistic = LogisticRegression(C=np.inf, solver="newton-cholesky")
    lda = LinearDiscriminantAnalysis(solver="lsqr")
    knn = KNeighborsClassifier(K, algorithm="brute")
    return {
        "logistic": make_pipeline(encoder("first", sparse=True), logistic),
        "lda": make_pipeline(encoder("first"), lda),
        "naive-bayes": MixedNB(),
        # Two rows of different levels are one unit apart.
        "knn": make_pipeline(encoder(level=0.5**0.5), knn),
    }


@benchmark
def compare():
    table, y = mixed(50_000)
    # The peers get the levels' codes, which they encode faster than text.
    X = np.column_stack([column.to_physical() for column in table])
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    models = ["logistic", "lda", "naive-bayes", karar.KNN(K, metric="euclidean")]
    ours = timed("karar", lambda: karar.compare(table, y, models=models), repeats=3)
    peers = []
    for name, pipeline in pipelines().items():
        peer = timed(
            name, lambda p=pipeline: cross_val_predict(p, X, y, cv=folds, method="predict_proba"), 2
        )
        # The variances' divisor may change a rare row's last neighbour, so the mean gap is held.
        agree(name, np.abs(ours.answer.out_of_fold.proba[name] - peer.answer).mean(), 0, 1e-4)
        peers.append(peer)
    seconds, peak = sum(p.seconds for p in peers), max(p.peak_megabytes for p in peers)
    result = speedup(
        "`compare`: four models, five folds, `mixed(50_000)`",
        ours,
        Timing("scikit-learn", seconds, peak, None),
        must=4,
        aim=10,
    )
    result.detail += f" ({described(*peers)})"
    yield result
