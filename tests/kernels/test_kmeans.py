import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage.color import rgb2lab
from sklearn.cluster import KMeans

from edge.errors import EdgeError
from edge.kernels.kmeans import kmeans
from edge.kernels.lab import lab_planes
from tests import naive

NOISE = np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8)
_SHADE = ndimage.gaussian_filter(NOISE[..., 0] - 127.5, 4)[..., None]
BOARD = np.clip((1 + _SHADE / 25) * [70, 120, 160] + NOISE / 32, 0, 255).astype(np.uint8)
PICTURES = {"board": BOARD, "noise": NOISE, "grey": BOARD[..., [1, 1, 1]], "faint": BOARD // 12 + 100}


def exact_lab(bgr):
    return rgb2lab(bgr[..., ::-1])


def test_lab_agrees_with_scikit_image():
    for bgr in (NOISE, NOISE // 16):
        np.testing.assert_allclose(np.moveaxis(lab_planes(bgr), 0, -1), exact_lab(bgr), atol=0.02)


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.parametrize(("k", "channels"), [(2, "ab"), (3, "lab"), (4, "l")])
def test_inertia_is_within_a_percent_of_scikit_learns(name, k, channels):
    lab = exact_lab(PICTURES[name]).reshape(-1, 3)
    points = lab[:, [axis in channels for axis in "lab"]]
    labels, centres = kmeans(PICTURES[name], k, channels=channels)
    best = KMeans(k, n_init=10, random_state=0).fit(points).inertia_
    assert naive.inertia(points, labels.ravel()) <= 1.01 * best + 0.1  # scikit-image's greys are not quite grey
    assert (np.diff(centres[:, 0]) >= 0).all()
    for label in np.unique(labels):
        members = lab[labels.ravel() == label]
        assert np.linalg.norm(centres[label] - members.mean(axis=0)) < 0.05 + 0.1 * np.linalg.norm(members.std(axis=0))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(height=st.integers(1, 12), width=st.integers(1, 12), k=st.integers(1, 9), colours=st.integers(1, 20))
def test_small_pictures_get_their_nearest_centres(height, width, k, colours):
    bgr = NOISE[0][NOISE[1 : 1 + height, :width, 0] % colours]
    labels, centres = kmeans(bgr, k)
    distances = np.linalg.norm(exact_lab(bgr)[:, :, None] - centres, axis=3)
    assert centres.shape == (k, 3)
    assert set(labels.flat) == set(range(min(k, len(np.unique(bgr.reshape(-1, 3), axis=0)))))
    assert (np.take_along_axis(distances, labels[..., None].astype(int), 2)[..., 0] < distances.min(2) + 0.1).all()


def test_spare_clusters_are_empty_and_repeat_the_lightest_centre():
    labels, centres = kmeans(np.full((200, 200, 3), (30, 90, 200), np.uint8), 3)
    assert not labels.any()
    np.testing.assert_array_equal(centres, centres[[0, 0, 0]])


@pytest.mark.parametrize("noise", [0, 1])
def test_a_speck_that_the_sample_misses_gets_its_cluster(noise):
    bgr = np.tile(200 + noise * (NOISE[..., [0, 0, 0]] > 250), (3, 3, 1)).astype(np.uint8)
    bgr[301, 77:79] = (0, 0, 90)
    assert np.argwhere(kmeans(bgr, 2)[0] == 0).tolist() == [[301, 77], [301, 78]]


@pytest.mark.parametrize("columns", [1, 30, 150])
def test_pixels_outside_the_mask_have_no_say(columns):
    mask = np.zeros(BOARD.shape[:2], np.uint8)
    mask[:, :columns] = 255
    labels, centres = kmeans(np.where(mask[..., None], BOARD, NOISE), 3, mask)
    same_labels, same_centres = kmeans(BOARD, 3, mask > 0)
    np.testing.assert_array_equal(labels < 0, mask == 0)
    np.testing.assert_array_equal(labels, same_labels)
    np.testing.assert_array_equal(centres, same_centres)
    assert labels.min() == -1


def test_layout_does_not_change_the_answer():
    view = BOARD[::-1, 3:, ::-1]
    view.setflags(write=False)
    for ours, expected in zip(kmeans(view, 3), kmeans(view.copy(), 3), strict=True):
        np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((BOARD[..., 0], 2), "BGR"),
        ((BOARD, 0), "k is"),
        ((BOARD, 128), "k is"),
        ((BOARD, 2, np.ones((2, 2))), "one size"),
        ((BOARD, 2, np.zeros(BOARD.shape[:2])), "mask is empty"),
        ((BOARD, 2, None, "rgb"), "channels"),
    ],
)
def test_names_the_wrong_argument(arguments, named):
    with pytest.raises(EdgeError, match=named):
        kmeans(*arguments)
