"""Putting Sayso into a host's settings, and taking it out, with all else left as it was."""
