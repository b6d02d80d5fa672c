"""Tool approvals for pydantic-ai."""

from sayso.agents.frameworks.pydantic_ai import SaysoApprovals

__all__ = ["SaysoApprovals"]
