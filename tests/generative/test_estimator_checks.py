import pytest
from sklearn.utils.estimator_checks import check_estimator

import karar


@pytest.mark.parametrize("name", ["NaiveBayes", "LDA", "QDA"])
def test_classifiers_follow_scikit_learns_conventions(name):
    check_estimator(getattr(karar, name)(), on_skip=None)
