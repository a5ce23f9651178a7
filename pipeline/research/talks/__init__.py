"""Training and measuring the scorer of sentences."""
