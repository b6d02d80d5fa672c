"""Notices, and links to requests, by email and Apprise's many other services."""

from sayso.surfaces.apprise.surface import Apprise

__all__ = ["Apprise"]
