"""Segmenters. To add one, write its file and name it in `AnySegmenter`."""

from edge.steps import by_name
from edge.vision.segmenters.base import Whole
from edge.vision.segmenters.belt import Belt
from edge.vision.segmenters.clusters import KMeans
from edge.vision.segmenters.threshold import Threshold

AnySegmenter = Whole | Belt | KMeans | Threshold
SEGMENTERS = by_name(AnySegmenter)
