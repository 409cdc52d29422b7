from karar.estimators.scikit import ClassifierEstimator
from karar.learners import knn


class KNN(ClassifierEstimator, knn.KNN):
    pass
