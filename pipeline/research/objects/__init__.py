"""Distilling OWL-ViT into the patch detector."""
