"""Other tools' prediction files, one module a format. `reading.read` tells the format from the file itself."""
