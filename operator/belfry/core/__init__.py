"""Pure decisions. Nothing here reads a clock or talks to a server."""
