"""Networks, losses, pretrained encoders and the trained weights that ship."""
