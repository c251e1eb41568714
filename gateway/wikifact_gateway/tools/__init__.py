"""The MCP tools, in one module for each endpoint."""
