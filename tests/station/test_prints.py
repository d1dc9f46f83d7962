import numpy as np

from edge.decoding import Encoded
from edge.inspection.methods import METHODS
from edge.picture import Picture
from edge.station.prints import Print


def test_a_reduced_print_teaches_the_size_that_the_camera_saw():
    frame = Picture.from_bgr(np.random.default_rng(0).integers(0, 256, (900, 1800, 3), np.uint8))
    saved = Picture("saved", Encoded("saved", Print.of(frame, 832, frame.box).encoded("png").data))
    (live, live_shrink), (taught, taught_shrink) = map(METHODS["default"].read, (frame, saved))
    assert (taught.shape, taught_shrink) == (live.shape, live_shrink)
