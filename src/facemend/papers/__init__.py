"""The papers' methods and their baselines, and what only they use."""
