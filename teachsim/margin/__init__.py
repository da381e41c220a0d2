"""Hard-margin separation in exact arithmetic."""
