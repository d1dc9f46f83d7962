"""Classifiers on plain vectors. To add one, write its file and name it in `AnyClassifier`."""

from edge.models.logistic import Logistic
from edge.models.neighbours import Neighbours
from edge.steps import by_name

AnyClassifier = Neighbours | Logistic
CLASSIFIERS = by_name(AnyClassifier)
