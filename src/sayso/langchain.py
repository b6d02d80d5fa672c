"""Tool approvals for LangChain and LangGraph."""

from sayso.agents.frameworks.langchain import SaysoApprovals

__all__ = ["SaysoApprovals"]
