"""The one trial loop, with the oracle that counts and the record that it leaves."""
