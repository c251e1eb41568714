"""The MCP and REST front of the wiki."""
