from gateway.api import FOLLOWS, Group

position = Group("Stage changes to whole positions.", time=FOLLOWS)
