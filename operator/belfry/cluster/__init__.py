"""The edge towards the Kubernetes API."""
