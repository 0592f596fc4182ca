"""Label files: a module per format, and one table that lists them."""
