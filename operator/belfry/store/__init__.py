"""What happened, in SQL."""
