"""What users keep: folders of results, the cuts and corrections in them, and their index."""
