"""What hides each face, and the hole that is to be filled."""
