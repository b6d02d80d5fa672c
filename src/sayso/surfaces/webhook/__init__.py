"""Cards as JSON for a program, signed by the Standard Webhooks scheme."""

from sayso.surfaces.webhook.surface import Webhook

__all__ = ["Webhook"]
