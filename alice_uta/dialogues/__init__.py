"""What the commands that stage and push say to their caller."""
