"""The teachsim command."""
