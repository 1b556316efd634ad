"""The one market beneath research and trading: instruments, money, sessions, bars, quotes, rates and statistics."""
