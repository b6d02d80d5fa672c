"""A user's gateway."""

from sayso import Gateway, requires_consent

gateway = Gateway()
print("Stray output must not reach the protocol.")


@gateway.capability
@requires_consent("orders.refund", reason="Refund a customer", risk="high")
def refund(order: int, amount: int) -> str:
    """Give a customer their money back."""
    print("Nor must this.", flush=True)
    return f"refunded {amount} on {order}"
