"""The built-in learners and teachers."""
