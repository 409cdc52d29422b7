from karar.estimators.scikit import ClassifierEstimator
from karar.learners import naive_bayes


class NaiveBayes(ClassifierEstimator, naive_bayes.NaiveBayes):
    pass
