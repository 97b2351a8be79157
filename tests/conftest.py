from hypothesis import settings

# The same examples on every run and no deadline, so that a failure is never chance or a busy machine.
settings.register_profile("repeatable", derandomize=True, deadline=None)
settings.load_profile("repeatable")
