"""Language models, as models to verify and as learners. PyTorch and Transformers are imported only on use."""
