"""The language of `analysis quant`. It is walked node by node, and never compiled or run as Python."""
