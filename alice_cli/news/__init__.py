"""The news archive: feeds, the items that they bring, and searches over them.

Other parts use `Archive`: `add` takes stories, and `search` a query. To follow the news, keep `last_id`, and at each
`news.arrived` event search with `after_id`. `patterns.compiled` checks a pattern.
"""
