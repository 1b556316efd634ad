from gateway.api import Group

analysis = Group("Indicators, charts and backtests over bars.")
