"""Reading an outline: from a file of points, or from a picture of a silhouette."""

import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.outlines.outline import N_POINTS, Outline, outline
from gestaltzoo.displays.reading.asking import Ambiguous, settle
from gestaltzoo.displays.reading.displays import only_one, read_one
from gestaltzoo.displays.reading.table import Names
from gestaltzoo.displays.types import Flags, Floats

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".pgm", ".pbm", ".ppm", ".webp")
MOST_PIXELS = 100_000_000
LARGEST_SIDE = 1500  # pixels; a larger picture is shrunk before it is traced
STRIP = 64  # rows of the shrunken picture that are converted at a time
SPECK = 0.02  # of the largest blob's area, or of the border: anything smaller is dirt


class Picture(NamedTuple):
    pixels: Floats
    """(rows, columns, channels), upright and shrunken. The channels are one grey level, or RGBA."""
    shrink: int
    height: int
    """Before it was shrunk."""


def read_outline(
    path: str | PathLike[str],
    n: int | None = N_POINTS,
    *,
    occluded: Any = None,
    occluder: ArrayLike | None = None,
    closed: bool = True,
    figure: str | None = None,
    **options: Names | None,
) -> Outline:
    """Read an outline from a picture of one silhouette, or from any file of points that `read` takes.

    A silhouette may be dark on light, light on dark, or opaque on transparent, and its holes are filled. Its points
    are in pixels, with y counted up from the bottom row. If it runs off the picture, `figure` says whether it is
    "light" or "dark". The other arguments are those of `outline` and `read`.
    """
    is_picture = Path(path).suffix.lower() in PICTURES
    if is_picture and (occluded is not None or not closed or any(options.values())):
        raise InputError(f"{path} is a picture, which has no rows or columns to name; hide a stretch with an occluder.")
    if figure is not None and not is_picture:
        raise InputError(f"{path} is not a picture, so it has no light or dark figure.")
    points = None if is_picture else read_one(path, options, "gz.read_outline", only_one).points
    try:
        if points is None:
            picture = _open(path)
            points = settle(lambda chosen: _trace(picture, **chosen), {"figure": figure}, "gz.read_outline")
        made = outline(points, n, occluded=occluded, occluder=occluder, closed=closed, name=Path(path).stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(made, source=Path(path).absolute())


def _open(path: str | PathLike[str]) -> Picture:
    from PIL import Image, ImageOps

    too_large = InputError(f"A picture may have at most {MOST_PIXELS:,} pixels; shrink it.")
    try:
        # Given a name, Pillow maps an uncompressed TIFF into memory, and scrambles one that EXIF turns on its side.
        with warnings.catch_warnings(action="ignore"), open(path, "rb") as file, Image.open(file) as image:
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:  # a camera's extra frames are previews
                raise InputError("It holds several frames; give one silhouette at a time.")
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            shrink, mode = -(-max(image.size) // LARGEST_SIDE), "F" if image.mode.startswith(("I", "F")) else "RGBA"
            strips = [
                image.crop((0, top, image.width, min(top + STRIP * shrink, image.height))).convert(mode).reduce(shrink)
                for top in range(0, image.height, STRIP * shrink)
            ]
            pixels: Any = np.concatenate([np.asarray(strip, dtype=np.float32) for strip in strips])
            return Picture(np.atleast_3d(pixels), shrink, image.height)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception as error:  # a decoder may raise anything on a damaged file
        raise InputError(f"Cannot read it: {getattr(error, 'strerror', None) or 'it is no whole picture'}.") from None


def _border(pixels: Any) -> Any:
    return np.concatenate((pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))


def _cover(pixels: Floats, figure: str | None) -> Floats:
    """How much of each pixel the silhouette covers, from 0 to 1."""
    if min(pixels.shape[:2]) < 3 or not np.isfinite(pixels).all() or (pixels == pixels[0, 0]).all():
        raise InputError("It is blank, or not finite: it shows no silhouette.")
    if pixels.shape[2] == 4:
        alpha = pixels[..., 3]
        clear = (_border(alpha) < 128).mean()
        if alpha.max() >= 128 and (clear >= 0.5 or (clear and np.ptp(pixels[alpha >= 128, :3], axis=0).max() < 32)):
            return _two_tones(alpha)
        pixels = np.dstack((pixels[..., :3] * pixels[..., 3:] / 255, alpha))
    lightness, edge = pixels[..., :3].sum(axis=-1), _border(pixels)
    usual = edge[np.argsort(_border(lightness))[len(edge) // 2]]
    cover = _two_tones(np.linalg.norm(pixels - usual, axis=-1))
    cover = 1 - cover if (_border(cover) >= 0.5).mean() > 0.5 else cover
    inside = cover >= 0.5
    if figure is not None:
        is_light = lightness[inside].mean() > lightness[~inside].mean()
        return cover if is_light == (one_of("figure", figure, ("light", "dark")) == "light") else 1 - cover
    # The tone that holds less of the border is the figure, unless the other could as well be a tightly cropped one.
    if _border(inside).mean() > SPECK and _blobs(~inside)[1] == 1:
        cause = "Both tones reach the picture's edge, so either could be the silhouette."
        raise Ambiguous(cause, ({"figure": tone} for tone in ("light", "dark")))
    return cover


def _two_tones(levels: Floats) -> Floats:
    """0 at the usual level of the lower tone, and 1 at that of the higher."""
    from skimage.filters import threshold_otsu

    if not np.ptp(levels) > 0:
        raise InputError("It is blank: it shows no silhouette.")
    levels = levels.astype(np.float64)
    high = levels > threshold_otsu(levels)
    low_tone, high_tone = np.median(levels[~high]), np.median(levels[high])
    return np.asarray(np.clip((levels - low_tone) / (high_tone - low_tone), 0, 1))


def _blobs(inside: Flags) -> tuple[Flags, int]:
    """The largest blob with its holes filled, and the number of blobs that are more than specks."""
    from scipy import ndimage

    blobs, _ = ndimage.label(ndimage.binary_fill_holes(inside), np.ones((3, 3)))
    areas = np.bincount(blobs.ravel())[1:]
    return blobs == areas.argmax() + 1, int(np.count_nonzero(areas > SPECK * areas.max()))


def _trace(picture: Picture, figure: str | None) -> Floats:
    """The edge (M, 2) of the one silhouette."""
    from scipy import ndimage
    from skimage import measure

    cover = np.pad(_cover(picture.pixels, figure), 3)
    inside, count = _blobs(cover >= 0.5)
    if count > 1:
        raise InputError(f"It shows {count} separate blobs; give one silhouette at a time.")
    # Grey edges place the outline between pixels, and a little blur takes the stairs out of hard ones.
    cover = np.where(ndimage.binary_erosion(inside), 1, cover * ndimage.binary_dilation(inside))
    blurred = ndimage.gaussian_filter(cover, 0.7)
    cover = np.where(inside, np.maximum(blurred, 0.55), np.minimum(blurred, 0.45))
    edge = max(measure.find_contours(cover, 0.5, "high"), key=len) - 3
    rows, columns = edge.T * picture.shrink + (picture.shrink - 1) / 2
    return np.column_stack((columns, picture.height - 1 - rows))
