"""Tool approvals for the OpenAI Agents SDK."""

from sayso.agents.frameworks.openai_agents import RunPaused, SaysoApprovals

__all__ = ["RunPaused", "SaysoApprovals"]
