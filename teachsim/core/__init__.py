"""The pieces of a trial as interfaces: task, hypothesis, learner, teacher and verdict."""
