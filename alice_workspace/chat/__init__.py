"""Conversations with any model, behind the CLI, the web page, Telegram and MCP Ask."""
