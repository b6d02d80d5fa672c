"""Phone push through an ntfy server, with buttons that answer."""

from sayso.surfaces.ntfy.surface import Ntfy

__all__ = ["Ntfy"]
