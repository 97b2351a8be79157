"""The container that holds the model key. Whatever calls it gets no more than the run's grant and money."""
