import cv2
import numpy as np
import pytest
from scipy import linalg, ndimage
from skimage import color, feature, filters

from edge.kernels.colour_counts import colour_counts
from edge.kernels.gabor import gabor_magnitudes
from edge.kernels.symmetric import matrices_of
from edge.vision.features import FEATURE_SETS
from edge.vision.features.brightness import GreyMoments, Histogram
from edge.vision.features.cooccurrence import GlcmStatistics, RawGlcm
from edge.vision.features.covariance import EdgeCovariance, GaborCovariance, GlcmCovariance
from edge.vision.features.gabor import Gabor
from edge.vision.features.hsv import Hsv
from edge.vision.segmenters.threshold import Threshold
from edge.vision.view import View
from tests.parts import part

BGR = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (61, 83, 3), np.uint8), (0, 0), 0.6)
MASK = cv2.circle(np.zeros(BGR.shape[:2], np.uint8), (40, 30), 25, 1, -1)
WHOLE, DISC = View(BGR, None, 1), View(BGR, MASK, 1)
GREY, INSIDE = WHOLE.grey, MASK > 0


def slow_gabor(grey, scales=3, orientations=6, wavelength=4.0, sigma=2.24):
    mean, radius, maps = grey.mean(), int(np.ceil(2.5 * sigma)), []
    for scale in range(scales):
        grey, stride = cv2.pyrDown(grey) if scale else grey, 2 ** (scales - 1 - scale)
        for theta in np.arange(orientations) * np.pi / orientations:
            wide = filters.gabor_kernel(1 / wavelength, theta, sigma_x=sigma, sigma_y=sigma, n_stds=6)
            taps = wide[tuple(slice(side // 2 - radius, side // 2 + radius + 1) for side in wide.shape)]
            maps.append(np.abs(ndimage.convolve(grey - mean, taps, mode="reflect"))[::stride, ::stride])
    return np.array(maps)


def slow_glcms(levels, distance=1):
    # scikit-image's angles go clockwise from the other pixel, and its diagonal steps are rounded.
    steps = [(distance, 0), (distance * 2**0.5, -45), (distance, -90), (distance * 2**0.5, -135)]
    grey = GREY // (256 // levels)
    return np.concatenate([feature.graycomatrix(grey, [d], [np.radians(a)], levels, normed=True) for d, a in steps], 3)


def assert_covariance(vector, images):
    expected = np.cov(images)
    expected += (0.001 * expected.trace() / len(expected) + 1e-6) * np.eye(len(expected))
    np.testing.assert_allclose(matrices_of(vector), expected, atol=1e-4 * expected.max())
    assert np.linalg.norm(vector) == pytest.approx(np.linalg.norm(linalg.logm(expected)), rel=1e-4)


@pytest.mark.parametrize("bank", [(3, 6, 4.0, 2.24), (1, 1, 3.0, 1.0), (2, 5, 6.0, 3.0), (4, 4, 2.5, 0.5)])
def test_gabor_magnitudes_are_scikit_images(bank):
    expected = slow_gabor(GREY, *bank)
    np.testing.assert_allclose(gabor_magnitudes(GREY, *bank).reshape(expected.shape), expected, atol=1e-3)


def test_gabor_features_come_from_the_part_alone():
    maps = slow_gabor(GREY)[:, INSIDE[::4, ::4]]
    np.testing.assert_allclose(Gabor().describe(DISC), np.c_[maps.mean(1), maps.std(1)].ravel(), atol=1e-3)
    assert_covariance(GaborCovariance().describe(DISC), maps)


def test_edge_covariance_is_that_of_scipys_derivatives():
    grey = GREY.astype(float)
    slopes = [ndimage.correlate1d(grey, taps, axis) for taps in ([-1, 0, 1], [1, -2, 1]) for axis in (1, 0)]
    assert_covariance(EdgeCovariance().describe(DISC), np.abs([grey, *slopes])[:, INSIDE])


def test_glcm_features_are_scikit_images():
    matrices = slow_glcms(16)
    np.testing.assert_allclose(RawGlcm().describe(WHOLE), matrices[:, :, 0].transpose(2, 0, 1).ravel())
    found = GlcmStatistics(statistics=("contrast", "correlation", "energy"), averaged=True).describe(WHOLE)
    np.testing.assert_allclose(
        found, [feature.graycoprops(matrices, name).mean() for name in ("contrast", "correlation", "ASM")]
    )
    images = np.concatenate([slow_glcms(16, distance).reshape(256, 4).T for distance in (1, 2, 4)])
    assert_covariance(GlcmCovariance().describe(WHOLE), 100 * images)


@pytest.mark.parametrize("bins", [4, 10, 64])
def test_histograms_are_numpys(bins):
    expected = np.histogram(GREY[INSIDE], bins, (0, 256))[0] / INSIDE.sum()
    np.testing.assert_allclose(Histogram(bins=bins).describe(DISC), expected, atol=1e-6)
    np.testing.assert_allclose(Histogram(bins=bins, cumulative=True).describe(DISC), expected.cumsum(), atol=1e-6)


def test_grey_moments_are_numpys():
    grey = GREY[INSIDE] / 255
    np.testing.assert_allclose(GreyMoments().describe(DISC), [grey.mean(), grey.var()], rtol=1e-5)


def test_rings_go_from_the_edge_inwards():
    target = cv2.circle(np.full(BGR.shape, 200, np.uint8), (40, 30), 13, (10, 10, 10), -1)
    found = Histogram(bins=2, rings=2).describe(View(target, MASK, 1))
    np.testing.assert_allclose(found, [0, 1, 1, 0], atol=0.1)


@pytest.mark.parametrize("view", [WHOLE, DISC])
def test_hsv_is_scikit_images(view):
    rgb = BGR[np.ones_like(INSIDE) if view.mask is None else INSIDE][:, ::-1]
    hue, saturation, value = color.rgb2hsv(rgb).T
    channels = [np.round(hue * 256) % 256 / 255, saturation, value, rgb[:, 1] / 255, rgb[:, 1] / rgb.sum(axis=1)]
    expected = [statistic(channel) for channel in channels for statistic in (np.mean, np.median)]
    np.testing.assert_allclose(Hsv().describe(view), expected, atol=0.6 / 255)
    assert Hsv(channels=("value",), statistics=("median",)).describe(view) == pytest.approx(
        [np.median(value)], abs=0.002
    )


def test_each_pixel_of_a_ragged_mask_is_counted_once():
    mask = np.random.default_rng(1).random(GREY.shape) < 0.7
    counts = colour_counts(BGR, mask)
    assert counts[3].tolist() == np.bincount(BGR[mask, 1], minlength=256).tolist()
    assert set(counts.sum(axis=1)) == {mask.sum()}


def test_the_threshold_is_otsus_on_yiq():
    bgr = part("spotted", 0)
    luma = np.round(255 * color.rgb2yiq(bgr[..., ::-1])[..., 0]).astype(np.uint8)
    assert (Threshold().mask(bgr) == (luma <= filters.threshold_otsu(luma))).mean() > 0.999
    assert (Threshold(level=170, keep="light").mask(bgr) == (luma > 170)).mean() > 0.99


@pytest.mark.parametrize("name", sorted(FEATURE_SETS.keys() - {"outline", "surface"}))
@pytest.mark.parametrize("view", [DISC, View(BGR, 0 * MASK, 1), View(BGR[:1, :1], None, 1), View(0 * BGR, None, 1)])
def test_every_column_has_a_name_and_a_number(name, view):
    features = FEATURE_SETS[name]()
    vector = features.describe(view)
    assert vector.shape == (len(set(features.columns())),)
    assert np.isfinite(vector).all()
