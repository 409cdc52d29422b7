from typing import Any

from scipy import sparse
from sklearn.utils import Tags

from karar.estimators.scikit import Estimator
from karar.learners import mixture
from karar.messages.generative import SparseMixture


class Mixture(Estimator, mixture.Mixture):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "density_estimator"
        tags.input_tags.sparse = False
        return tags

    def _array(self, X: Any) -> Any:
        if sparse.issparse(X):
            raise SparseMixture
        return super()._array(X)
