"""Telegram, by long polling, so that the hub needs no public address."""

from sayso.surfaces.telegram.surface import Telegram

__all__ = ["Telegram"]
