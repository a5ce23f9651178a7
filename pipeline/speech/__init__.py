"""From sound or subtitles to a transcript of whole sentences."""
