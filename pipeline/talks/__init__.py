"""What a talk says: the worth of its sentences, its parts and its terms."""
