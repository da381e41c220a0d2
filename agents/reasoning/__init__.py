"""The transformer on logic tasks: its settings, its training, and its decoding."""
