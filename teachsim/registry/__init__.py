"""Names for tasks, learners and teachers, and the way from a spec to an object."""
