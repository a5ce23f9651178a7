"""The Luigi tasks that users name to summarize and to find."""
