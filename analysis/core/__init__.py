"""What every layer rests on: errors, files, progress, parameters and the records that pass between layers."""
