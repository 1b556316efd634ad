"""The morning brief. It asks the other binaries through their commands, as its caller."""
