"""Images: characters are cleaned, cut out and described, and photographs described whole."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names

if TYPE_CHECKING:
    from qurious.data.images._colour import ColourFeatures
    from qurious.data.images._features import GlyphFeatures, slant
    from qurious.data.images._folder import Listing, is_images, list_images, read_characters
    from qurious.data.images._glyph import make_glyph, printed_glyph
    from qurious.data.images._kind import share_of_photos
    from qurious.data.images._network import NetworkFeatures
    from qurious.data.images._open import open_photo
    from qurious.data.images._page import (
        Character,
        blank_error,
        cut_characters,
        cut_pages,
        read_character,
    )
    from qurious.data.images._photos import PhotoFeatures, Photos, read_photos
    from qurious.data.images._ratios import InkRatios, ink_ratios, paper_vectors, printed_glyphs

__all__ = [
    "Character",
    "ColourFeatures",
    "GlyphFeatures",
    "InkRatios",
    "Listing",
    "NetworkFeatures",
    "PhotoFeatures",
    "Photos",
    "blank_error",
    "cut_characters",
    "cut_pages",
    "ink_ratios",
    "is_images",
    "list_images",
    "make_glyph",
    "open_photo",
    "paper_vectors",
    "printed_glyph",
    "printed_glyphs",
    "read_character",
    "read_characters",
    "read_photos",
    "share_of_photos",
    "slant",
]

# Reading a table needs no Pillow.
__getattr__ = lazy_names(__name__)
