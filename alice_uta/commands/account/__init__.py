from gateway.api import Group

account = Group("Accounts, and what they hold.")
