"""Markov random fields on plain arrays: the Ising cut, the patch MRF and their solvers."""
