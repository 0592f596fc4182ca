"""The picture, and the editors of the shapes on it."""
