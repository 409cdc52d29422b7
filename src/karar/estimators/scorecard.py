from sklearn.utils import Tags

from karar.estimators.scikit import ClassifierEstimator
from karar.learners import scorecard


class Scorecard(ClassifierEstimator, scorecard.Scorecard):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
