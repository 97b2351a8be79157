"""The page under /ui/: HTML over the service layer."""
