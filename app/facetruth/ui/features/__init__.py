"""What the window can do. It calls `install(window)` in each module here, so keep them light."""
