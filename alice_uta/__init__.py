"""Trading as git: stage, commit, and a push that only the owner approves."""
