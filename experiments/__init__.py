"""One script for each experiment."""
