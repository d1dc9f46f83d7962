"""Camera buffers made from BGR, and read back, in plain floats with the standards' published coefficients."""

import numpy as np

from edge.picture import Picture

# B, G and R from full-range Y, Cb and Cr.
TO_BGR = {
    "bt601": np.array([[1, 1.772, 0], [1, -0.344136, -0.714136], [1, 0, 1.402]]),
    "bt709": np.array([[1, 1.8556, 0], [1, -0.187324, -0.468124], [1, 0, 1.5748]]),
}
RANGES = {True: ((0, 128, 128), 1), False: ((16, 128, 128), np.array([219, 224, 224]) / 255)}


def camera_frame(bgr, layout, full_range=True, matrix="bt601", padding=6):
    """The picture on a read-only buffer with noise in its padding, and the float BGR that the buffer stands for."""
    height, width = bgr.shape[:2]
    offset, gain = RANGES[full_range]
    yuv = bgr @ np.linalg.inv(TO_BGR[matrix]).T * gain + offset
    tall = 2 if layout == "yuv420" else 1
    chroma = yuv[..., 1:].reshape(height // tall, tall, width // 2, 2, 2).mean(axis=(1, 3))
    y, chroma = yuv[..., 0].round().clip(0, 255), chroma.round().clip(0, 255)
    shape = (height * 3 // 2, width + padding) if layout == "yuv420" else (height, 2 * width + padding)
    buffer = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    if layout == "yuv420":
        buffer[:height, :width] = y
        buffer[height:].reshape(2, height // 2, -1)[..., : width // 2] = chroma.transpose(2, 0, 1)
    else:
        buffer[:, : 2 * width : 2], buffer[:, 1 : 2 * width : 2] = y, chroma.reshape(height, width)
    buffer.setflags(write=False)
    picture = getattr(Picture, f"from_{layout}")(buffer, (width, height), full_range=full_range, matrix=matrix)
    return picture, (np.dstack([y, chroma.repeat(tall, 0).repeat(2, 1)]) - offset) / gain @ TO_BGR[matrix].T
