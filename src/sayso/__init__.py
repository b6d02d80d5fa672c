"""Sayso: agents notify, ask and seek consent; people answer wherever they are."""

__version__ = "0.1.0"
