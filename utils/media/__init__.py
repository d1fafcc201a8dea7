"""Lazy references to images, each of which becomes the picture that a viewer would show.

The readers (raster, dicom, nifti, video, pdf, npy, series) import heavy packages, and so are
themselves imported only when a file of their format is opened.
"""

from medgauge.utils.media.limits import MAX_IMAGES
from medgauge.utils.media.paths import image_in
from medgauge.utils.media.references import (
    Altered,
    BytesImage,
    FileImage,
    Image,
    ImageLike,
    PdfPage,
    VideoFrame,
    as_image,
    pdf_texts,
)

__all__ = [
    "MAX_IMAGES",
    "Altered",
    "BytesImage",
    "FileImage",
    "Image",
    "ImageLike",
    "PdfPage",
    "VideoFrame",
    "as_image",
    "image_in",
    "pdf_texts",
]
