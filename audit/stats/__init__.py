"""Statistics as pure NumPy functions. Nothing here imports Django."""
