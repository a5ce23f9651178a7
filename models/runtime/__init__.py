"""Where networks run, and where their weights are kept."""
