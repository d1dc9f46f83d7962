"""Pictures of the target through known optics.

It shares no model with the fit: a pinhole camera in space, OpenCV's own distortion, and a sheet that may bulge.
"""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from edge.calibrate.target import board

_DOTS_PER_MM = 20


@cache
def _sheet(blank):
    """Reflectance of an A4 sheet with a 1 mm rim of belt around it."""
    pattern = board().generateImage((252 * _DOTS_PER_MM, 180 * _DOTS_PER_MM))
    page = np.pad(np.where((pattern > 0) | blank, 255, 30).astype(np.uint8), ((300,), (450,)), constant_values=255)
    return np.pad(page, _DOTS_PER_MM, constant_values=70)


@dataclass(frozen=True)
class Optics:
    size: tuple = (1024, 768)
    view_mm: float = 240  # across the picture, were there no distortion
    distortion: tuple = (-0.12, 0.03, 0.001, -0.0015, 0)  # OpenCV's k1, k2, p1, p2, k3
    tilt_deg: tuple = (4, -3)
    blur_px: float = 0.8
    noise: float = 2
    vignetting: float = 0.4  # lost in the corners
    falloff: str = "cos4"
    slope: float = 0.06  # of the lamp, from left to right
    cast: tuple = (0.85, 1.0, 0.93)
    white: float = 215

    def but(self, **changes):
        return replace(self, **changes)

    def on_belt_mm(self, pixels, height_mm=0):
        """Where the rays of [n, 2] pixels meet the plane that is `height_mm` above the target's."""
        width, height = self.size
        focal = 0.9 * width
        matrix = np.array([[focal, 0, 0.51 * width], [0, focal, 0.492 * height], [0, 0, 1]])
        until = (cv2.TERM_CRITERIA_COUNT, 40, 0)
        given = (np.asarray(pixels, float)[:, None], matrix, np.array(self.distortion, float))
        if hasattr(cv2, "undistortPointsIter"):
            ideal = cv2.undistortPointsIter(*given, None, None, until)
        else:
            ideal = cv2.undistortPoints(*given, criteria=until)
        rays = np.column_stack([ideal.reshape(-1, 2), np.ones(len(pixels))])
        rays = rays @ cv2.Rodrigues(np.radians([*self.tilt_deg, 0.0]))[0].T
        axis = cv2.Rodrigues(np.radians([*self.tilt_deg, 0.0]))[0][:, 2]
        distance = 0.9 * self.view_mm
        return rays[:, :2] / rays[:, 2:] * (distance - np.reshape(height_mm, (-1, 1))) - axis[:2] / axis[2] * distance

    def light(self, pixels):
        """[n, 3]: the level of white paper."""
        offsets = (pixels - np.array(self.size) / 2) / (np.hypot(*self.size) / 2)
        r2 = (offsets**2).sum(axis=1)
        cos4 = (1 + ((1 - self.vignetting) ** -0.5 - 1) * r2) ** -2
        kept = cos4 if self.falloff == "cos4" else 1 - self.vignetting * r2
        return (self.white * kept * (1 + self.slope * offsets[:, 0] / 1.6))[:, None] * self.cast

    def picture(self, at_mm=(0, 0), turn_deg=3, *, blank=False, printed=1, bulge_mm=0, seed=0):
        width, height = self.size
        fine = 2 if width < 2000 else 1
        pixels, spread = self._lattice()
        belt = self.on_belt_mm(pixels)
        if bulge_mm:
            belt = self.on_belt_mm(pixels, bulge_mm * np.exp(-((belt - (50, 20)) ** 2).sum(axis=1) / 2 / 35**2))
        on_sheet = ((belt - at_mm) @ (1, 1j)) * np.exp(-1j * np.radians(turn_deg))
        shrink = max(1, int(_DOTS_PER_MM * self.view_mm / width / fine / np.max(printed)))
        sheet = cv2.blur(_sheet(blank), (shrink | 1, shrink | 1))
        dots = np.column_stack([on_sheet.real, on_sheet.imag]) / printed * _DOTS_PER_MM
        dots += np.array(sheet.shape[::-1]) / 2 - 0.5
        seen = cv2.remap(sheet, spread(dots, fine), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        seen = cv2.GaussianBlur(seen.astype(np.float32), (0, 0), self.blur_px * fine)
        seen = cv2.resize(seen, self.size, interpolation=cv2.INTER_AREA)
        bgr = spread(self.light(pixels) / 255, 1) * seen[..., None]
        bgr += self.noise * np.random.default_rng(seed).standard_normal((height, width, 1), np.float32)
        return np.clip(bgr + 0.5, 0, 255).astype(np.uint8)

    def _lattice(self):
        """Every eighth pixel and a rim outside, and what spreads values at those over the picture."""
        columns, rows = (side // 8 + 2 for side in self.size)
        pixels = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=2).reshape(-1, 2) * 8.0 - 4

        def spread(values, fine):
            step = 8 * fine
            coarse = values.reshape(rows, columns, -1).astype(np.float32)
            return np.ascontiguousarray(cv2.resize(coarse, None, fx=step, fy=step)[step:-step, step:-step])

        return pixels, spread


def length_error(lens, optics, region=None):
    """The worst share by which a length of a twentieth of the picture is wrong, anywhere and in four directions."""
    x, y, width, height = region or (0, 0, *optics.size)
    reach = width / 40
    middles = np.stack(np.meshgrid(*(np.linspace(reach, side - reach, 21) for side in (width, height))), 2)
    errors = []
    for angle in np.radians([0, 45, 90, 135]):
        ends = [
            middles.reshape(-1, 2) + (x, y) + way * reach * np.array([np.cos(angle), np.sin(angle)]) for way in (1, -1)
        ]
        ours, true = (np.linalg.norm(to(ends[0]) - to(ends[1]), axis=1) for to in (lens.to_mm, optics.on_belt_mm))
        errors.append(np.abs(ours / true - 1).max())
    return max(errors)


def unevenness(gains, optics):
    """The worst share by which corrected white paper is off its mean, over all cells and channels."""
    rows, columns = gains.shape[:2]
    cells = np.stack(np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows), axis=2)
    evened = optics.light(cells.reshape(-1, 2) * optics.size) * gains.reshape(-1, 3)
    return float(np.abs(evened / evened.mean() - 1).max())
