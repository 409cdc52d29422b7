from karar.estimators.scikit import ClassifierEstimator
from karar.learners import semi_supervised


class SemiSupervised(ClassifierEstimator, semi_supervised.SemiSupervised):
    pass
