"""Random small claims, and what they mean by brute force. The meaning is written from the manual, not the checker."""
