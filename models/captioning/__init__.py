"""The model that describes a picture in a sentence."""
