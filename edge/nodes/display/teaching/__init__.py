"""Teaching from the browser: products, their piles and examples, corrections, and the jobs that work on them."""

from edge.nodes.display.teaching.intake import MOST_IN_PILE, MOST_UPLOAD_BYTES
from edge.nodes.display.teaching.teaching import Teaching

__all__ = ["MOST_IN_PILE", "MOST_UPLOAD_BYTES", "Teaching"]
