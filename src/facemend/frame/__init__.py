"""Where a model's textures lie: in a mesh around the mean shape, or in an aligned crop."""
