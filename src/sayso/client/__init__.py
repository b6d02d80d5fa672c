"""Calling the hub from Python."""
