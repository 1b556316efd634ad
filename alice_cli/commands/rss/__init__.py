from gateway.api import Group

rss = Group("News: the feeds that Alice follows, and the archive of all that they have brought.")
