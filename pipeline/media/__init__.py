"""Reading videos through FFmpeg."""
