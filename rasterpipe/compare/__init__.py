"""How far two pictures differ, and whether that is within a tolerance."""

from rasterpipe.compare.difference import Difference, Tolerance, measure
from rasterpipe.compare.picture import diff_picture

__all__ = ["Difference", "Tolerance", "diff_picture", "measure"]
