"""The MCP server: the same one on stdio and at the hub's /mcp."""
