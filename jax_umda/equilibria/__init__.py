"""Fixed points, their stability, and the regions that lead to them."""
