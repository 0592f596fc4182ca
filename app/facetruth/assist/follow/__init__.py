"""Following a face from a person's boxes through the frames around them."""
