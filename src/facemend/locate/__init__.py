"""Finding faces, their landmarks and what hides them, with the bundled networks."""
