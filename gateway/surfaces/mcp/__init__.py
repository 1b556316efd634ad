"""The MCP server. It runs in a process of its own, and holds only a workspace's socket."""
