"""Training and evaluating VideoGraph."""
