"""The operator: gathers facts, asks the core what to do, and does it."""
