from gateway.api import Group

position = Group("Stage changes to whole positions.")
