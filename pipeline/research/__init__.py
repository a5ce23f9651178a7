"""Training and evaluation. Summarizing and finding never import this."""
