"""The Luigi tasks that train and evaluate."""
