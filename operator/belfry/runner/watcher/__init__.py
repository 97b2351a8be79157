"""The watcher of an inbox: hands each dropped file to the operator, exactly once."""
