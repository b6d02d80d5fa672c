"""Agent frameworks' tool approvals, sent through Sayso: `approvals`, and a translation each."""
