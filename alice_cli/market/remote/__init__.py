"""What runs in the worker, a module for each source. Symbols, in and out, are in Alice's spelling.

`quotes(symbols)` gives the fields of a `Quote` for each symbol that the source knows. `bars(symbol, interval, start,
end)` gives `rows` of time, open, high, low, close and volume, a `currency` and perhaps `splits` and `dividends`.
Times are seconds since 1970, and a day's is midnight UTC of its date.
"""
