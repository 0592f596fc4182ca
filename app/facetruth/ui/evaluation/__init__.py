"""The evaluation panel. It is imported when first shown, as pyqtgraph is slow to load."""
