"""Feeds, lists of feeds and exports, as people and servers really write them."""
