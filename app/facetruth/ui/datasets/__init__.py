"""The pages and dialogs for building and checking a data set."""
