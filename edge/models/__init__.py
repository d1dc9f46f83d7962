"""Classifiers on plain vectors. To add one, write its file and name it in `AnyClassifier`."""

from edge.models.discriminant import Discriminant
from edge.models.neighbours import Neighbours
from edge.steps import by_name

AnyClassifier = Discriminant | Neighbours
CLASSIFIERS = by_name(AnyClassifier)
