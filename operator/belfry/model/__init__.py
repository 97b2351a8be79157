"""The types of resources and messages: the one source of the CRDs."""
