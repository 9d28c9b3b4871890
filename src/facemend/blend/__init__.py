"""Making a fill belong to its picture: no seam, and the same grain."""
