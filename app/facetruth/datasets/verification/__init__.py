"""Face verification across pose: pair protocols, people's ratings and published baselines."""
