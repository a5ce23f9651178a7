"""QD-DETR, the network that finds moments from a sentence."""
