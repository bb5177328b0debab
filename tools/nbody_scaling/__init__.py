"""Scaling studies and the history of nightly runs. Only drawing.py needs a library."""
