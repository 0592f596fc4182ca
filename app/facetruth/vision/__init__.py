"""One image in, shapes out."""
