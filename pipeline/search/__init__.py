"""Finding the moments that a sentence describes."""
