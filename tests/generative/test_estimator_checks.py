import pytest
from sklearn.utils.estimator_checks import check_estimator

import karar


@pytest.mark.parametrize("name", ["NaiveBayes", "LDA", "QDA", "SemiSupervised"])
def test_classifiers_follow_scikit_learns_conventions(name):
    check_estimator(getattr(karar, name)(), on_skip=None)


def test_mixture_follows_scikit_learns_conventions():
    excused = {"check_sample_weight_equivalence_on_dense_data": "starts are drawn from the rows"}
    model = karar.Mixture(2, n_init=2, max_iter=20)
    check_estimator(model, expected_failed_checks=excused, on_skip=None)
