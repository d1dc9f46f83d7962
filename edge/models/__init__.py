"""Classifiers on plain vectors. To add one, write its file and name it in `AnyClassifier`."""

from edge.models.discriminant import Discriminant
from edge.models.neighbours import Neighbours
from edge.models.network import Network
from edge.models.support_vectors import SupportVectors
from edge.models.verification import Verification
from edge.steps import by_name

AnyClassifier = Discriminant | Neighbours | Verification | Network | SupportVectors
CLASSIFIERS = by_name(AnyClassifier)
