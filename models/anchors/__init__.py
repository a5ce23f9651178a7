"""The anchor ranker, which finds moments by default."""
