"""What every layer rests on: errors, files, progress, tables and the records that pass between layers."""
