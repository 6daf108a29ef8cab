"""Getting replies, from a model or from another tool's file, and keeping them."""
