"""Networks that hear: where there is a voice, and what it says."""
