"""Whether the camera keeps up with the belt, and makes out the smallest defect."""

from typing import NamedTuple

from edge.config.belt import Direction

_SMEAR_SHARE = 0.5  # of the smallest defect, that the belt may travel in one exposure
_LEAST_DEFECT_PX = 3


class Line(NamedTuple):
    speed_mm_s: float | None = None
    smallest_defect_mm: float | None = None
    direction: Direction | None = None

    @property
    def most_exposure_us(self) -> int | None:
        if not self.speed_mm_s or not self.smallest_defect_mm:
            return None
        return min(max(1, int(1e6 * _SMEAR_SHARE * self.smallest_defect_mm / self.speed_mm_s)), 1_000_000)


class Check(NamedTuple):
    topic: str
    finding: str
    warning: str | None = None


def check_exposure(line: Line, exposure_us: int | None) -> Check:
    taken = f"{exposure_us} us" if exposure_us else "not known"
    if (most_us := line.most_exposure_us) is None:
        cure = "give --speed-mm-s and --smallest-defect-mm" if exposure_us and line.speed_mm_s != 0 else None
        return Check("exposure", taken, cure and f"the exposure is not capped, so moving parts may smear; {cure}")
    cure = f"the exposure smears the smallest defect; set camera.exposure_us to {most_us} or less, and add light"
    finding = f"{taken}; the belt allows {most_us} us"
    return Check("exposure", finding, cure if exposure_us and exposure_us > 1.05 * most_us else None)


def check_detail(defect_mm: float, mm_per_pixel: float, edge_width_px: float) -> Check:
    least_mm = max(_LEAST_DEFECT_PX, edge_width_px) * mm_per_pixel
    cure = f"defects under {least_mm:.2g} mm will be missed; bring the camera closer, or focus it better"
    return Check("smallest defect", f"{defect_mm / mm_per_pixel:.1f} pixels", cure if defect_mm < least_mm else None)


def check_overlap(line: Line, view_mm: tuple[float, float], frame_s: float | None) -> Check:
    """Following a part takes two frames that show it, so they must overlap by half."""
    if line.speed_mm_s == 0:
        return Check("frame overlap", "not needed for parts that lie still")
    if line.speed_mm_s is None or not frame_s:
        return Check("frame overlap", f"not checked; give {'--fps' if line.speed_mm_s else '--speed-mm-s'}")
    length_mm = min(view_mm) if line.direction is None else view_mm[line.direction in ("up", "down")]
    shared_mm = length_mm - line.speed_mm_s * frame_s
    finding = f"{shared_mm / length_mm:.0%}: parts up to {shared_mm:.0f} mm long are seen whole"
    cure = (
        f"frames overlap by less than half, so parts can be missed; slow the belt to {length_mm / 2 / frame_s:.0f} "
        f"mm/s, take {2 * line.speed_mm_s / length_mm:.3g} frames a second, or raise the camera"
    )
    return Check(
        "frame overlap",
        finding if shared_mm > 0 else f"none: {-shared_mm:.0f} mm of belt pass unseen between frames",
        cure if shared_mm < length_mm / 2 else None,
    )
