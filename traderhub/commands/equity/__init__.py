from gateway.api import Group

equity = Group("Companies: what they are, what they earn, what they file, and who trades them.")
