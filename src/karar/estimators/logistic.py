from karar.estimators.scikit import ClassifierEstimator
from karar.learners import logistic


class Logistic(ClassifierEstimator, logistic.Logistic):
    pass
