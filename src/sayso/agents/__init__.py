"""The MCP server, host hooks and framework adapters."""
