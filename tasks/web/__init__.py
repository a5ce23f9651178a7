"""`videograph serve`: a local page to search, watch and correct in."""
