"""VideoGraph, the network that scores frames."""
