"""The places where a person sees cards and answers them, and what it takes to add one."""

from sayso.hub.call import Call
from sayso.hub.surface import Delivery, Gone, NewLink, Refused, Retry, Surface
from sayso.model.cards import Card
from sayso.model.links import Link
from sayso.model.params import Params

__all__ = [
    "Call",
    "Card",
    "Delivery",
    "Gone",
    "Link",
    "NewLink",
    "Params",
    "Refused",
    "Retry",
    "Surface",
]
