"""PyTorch modules as models, as hypotheses and as learners. Nothing here imports PyTorch before it is needed."""
