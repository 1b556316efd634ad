"""The simulator on live quotes."""
