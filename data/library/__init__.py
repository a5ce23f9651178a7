"""The library: what a search needs of each video, and where the video is. It is durable."""
