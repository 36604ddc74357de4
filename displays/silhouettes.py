"""Reading an outline: from a file of points, or from a picture of a silhouette."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import Floats
from gestaltzoo.displays.outlines import N_POINTS, Outline, outline
from gestaltzoo.displays.reading import read

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".pgm", ".pbm", ".ppm", ".webp")
SPECK = 0.02  # of the largest blob's area: anything smaller is dirt
LARGEST_SIDE = 1500  # pixels; a larger picture is shrunk before it is traced


def read_outline(
    path: str | PathLike[str],
    n: int | None = N_POINTS,
    *,
    occluded: Any = None,
    occluder: ArrayLike | None = None,
    closed: bool = True,
    **options: str | None,
) -> Outline:
    """Read an outline from a picture of one silhouette, or from any file of points that `read` takes.

    A silhouette may be dark on light, light on dark, or opaque on transparent, and its holes are filled. Its points
    are in pixels, with y counted up from the bottom row. The other arguments are those of `outline` and `read`.
    """
    if Path(path).suffix.lower() not in PICTURES:
        points = read(path, **options).points
    elif occluded is not None or not closed or any(options.values()):
        raise InputError(f"{path} is a picture, which has no rows or columns to name; hide a stretch with an occluder.")
    else:
        points = _trace(_levels(path), path)
    try:
        made = outline(points, n, occluded=occluded, occluder=occluder, closed=closed, name=Path(path).stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(made, source=Path(path).absolute())


def _levels(path: str | PathLike[str]) -> Floats:
    """A picture as one number a pixel, which tells figure from ground."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as opened:
            picture = ImageOps.exif_transpose(opened)
            if picture.mode.startswith(("I", "F")):
                return np.asarray(picture, dtype=np.float64)
            pixels = np.asarray(picture.convert("RGBA"), dtype=np.float32)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or 'it is no whole picture'}."
        ) from None
    if np.median(_border(pixels[..., 3])) < 128 <= pixels[..., 3].max():
        return pixels[..., 3].astype(np.float64)
    pixels[..., :3] *= pixels[..., 3:] / 255
    return np.asarray(np.linalg.norm(pixels - np.median(_border(pixels), axis=0), axis=-1), dtype=np.float64)


def _border(pixels: Any) -> Any:
    return np.concatenate((pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))


def _trace(levels: Floats, path: str | PathLike[str]) -> Floats:
    """The edge (M, 2) of the one blob that differs from the picture's border."""
    from scipy import ndimage
    from skimage import filters, measure

    if min(levels.shape) < 3 or not np.ptp(levels) > 0:
        raise InputError(f"{path} is blank: it shows no silhouette.")
    height, shrink = len(levels), -(-max(levels.shape) // LARGEST_SIDE)
    levels = ndimage.uniform_filter(levels, shrink)[shrink // 2 :: shrink, shrink // 2 :: shrink]
    high = levels > filters.threshold_otsu(levels)
    dark, light = np.median(levels[~high]), np.median(levels[high])
    cover = np.clip((levels - dark) / (light - dark), 0, 1)
    cover = np.pad(1 - cover if _border(high).mean() > 0.5 else cover, 3)
    blobs, _ = ndimage.label(ndimage.binary_fill_holes(cover >= 0.5), np.ones((3, 3)))
    areas = np.bincount(blobs.ravel())[1:]
    if (count := np.count_nonzero(areas > SPECK * areas.max())) > 1:
        raise InputError(f"{path} shows {count} separate blobs; give one silhouette at a time.")
    figure = blobs == areas.argmax() + 1
    # Grey edges place the outline between pixels, and a little blur takes the stairs out of hard ones.
    cover = np.where(ndimage.binary_erosion(figure), 1, cover * ndimage.binary_dilation(figure))
    blurred = ndimage.gaussian_filter(cover, 0.7)
    cover = np.where(figure, np.maximum(blurred, 0.55), np.minimum(blurred, 0.45))
    rows, columns = (max(measure.find_contours(cover, 0.5, "high"), key=len) - 3).T * shrink
    return np.column_stack((columns + (shrink - 1) / 2, height - 1 - rows - (shrink - 1) / 2))
