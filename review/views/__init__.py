"""The coder’s screen and the screen for rulings."""
