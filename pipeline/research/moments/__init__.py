"""Training and evaluating QD-DETR."""
