"""What a commit can announce. A topic is a hint to look again, and carries no data."""

ACCESS = "access"
"""Some token, person or pairing changed."""
EXPIRY = "expiry"
"""Something expires before the next regular sweep."""
OUTBOX = "outbox"


def record(number: int) -> str:
    return f"record:{number}"


def feed(person: str, agent_id: int = 0) -> str:
    return f"feed:{agent_id}:{person}"


def mailbox(person: str, agent_id: int) -> str:
    return f"mail:{agent_id}:{person}"


def jobs(agent_id: int) -> str:
    return f"jobs:{agent_id}"
