"""What a user can do, written once for REST, MCP, the CLI and the page."""
