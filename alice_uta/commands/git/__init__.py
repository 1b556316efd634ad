from gateway.api import Group

git = Group("Stage, commit and push trades, and read their history.")
