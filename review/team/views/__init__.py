"""The supervisor’s pages, and the coder’s practice."""
