"""Choosing frames, decoding them, finding the files, and cutting workouts into clips."""
