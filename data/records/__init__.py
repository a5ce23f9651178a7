"""What the stages pass to each other. Every time is in seconds from the video's first frame."""
