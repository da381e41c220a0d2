"""From trial records to tables and plots."""
