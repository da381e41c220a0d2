"""ReLU networks as the real functions that their weights define, and the kernels that prove them."""
