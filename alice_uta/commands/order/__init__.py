from gateway.api import Group

order = Group("Stage orders, and see what became of them.")
