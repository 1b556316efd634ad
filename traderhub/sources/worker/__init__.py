"""What runs in a worker process, a module for each source. The gateway names these modules and never imports them.

A source of prices has two functions, whose symbols are in Alice's spelling. `quotes(symbols)` gives the fields of a
`Quote` for each symbol that it knows. `bars(symbol, interval, start, end)` gives `rows` of time, open, high, low, close
and volume, a `currency` and perhaps `splits` and `dividends`. Times are seconds since 1970, and a day's is midnight UTC
of its date.
"""
