"""Images of characters: cleaning, segmentation and features."""

from qurious.data.images._glyph import printed_glyph
from qurious.data.images._ratios import InkRatios, ink_ratios, paper_vectors, printed_glyphs

__all__ = ["InkRatios", "ink_ratios", "paper_vectors", "printed_glyph", "printed_glyphs"]
