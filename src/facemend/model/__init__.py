"""The face model that every method shares: what it holds, its file, and fitting it to faces."""
