"""Work over many frames: propose, follow, refit and doubt."""
