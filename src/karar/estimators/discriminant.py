from typing import Any

import numpy as np
from sklearn.base import TransformerMixin

from karar.estimators.scikit import ClassifierEstimator
from karar.learners import discriminant


class LDA(TransformerMixin, ClassifierEstimator, discriminant.LDA):
    def transform(self, X: Any) -> Any:
        """Rows × discriminant axes. It is restated here so that `set_output` can wrap it."""
        return super().transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.axes_, object)


class QDA(ClassifierEstimator, discriminant.QDA):
    pass
