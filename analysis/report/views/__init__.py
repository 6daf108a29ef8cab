"""What the notebooks show. Each function takes results and gives sentences, a figure or a table, or None."""
