"""The one store of bars, with the splits and dividends that sit beside them."""
