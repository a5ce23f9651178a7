"""Finding moments from a sentence, and training and measuring the model that does."""
