"""What runs inside the pod of a run."""
