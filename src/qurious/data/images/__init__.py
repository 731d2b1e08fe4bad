"""Images of characters: cleaning, segmentation and features."""

from qurious.data.images._features import GlyphFeatures
from qurious.data.images._folder import Listing, is_images, list_images, read_folder
from qurious.data.images._glyph import printed_glyph
from qurious.data.images._page import (
    Character,
    blank_error,
    cut_characters,
    cut_pages,
    read_character,
)
from qurious.data.images._ratios import InkRatios, ink_ratios, paper_vectors, printed_glyphs

__all__ = [
    "Character",
    "GlyphFeatures",
    "InkRatios",
    "Listing",
    "blank_error",
    "cut_characters",
    "cut_pages",
    "ink_ratios",
    "is_images",
    "list_images",
    "paper_vectors",
    "printed_glyph",
    "printed_glyphs",
    "read_character",
    "read_folder",
]
