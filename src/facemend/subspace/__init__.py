"""Gaussian subspace models of plain arrays: one implementation for shape and texture."""
