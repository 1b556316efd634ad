"""Every kind of data that traderhub fetches."""

from datetime import timedelta
from functools import partial
from typing import Any

from traderhub.sources.mapping import companies, crypto, economy, filings, funds, markets, shipping, statements
from traderhub.sources.route import Route, Shape

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
QUARTER, YEAR, YEARS, DECADE, WEEK_AHEAD = (-92, 0), (-400, 0), (-1100, 0), (-3653, 0), (0, 6)
LIVE: dict[str, Any] = {"use_cache": False}  # a provider's own cache would hide how old a figure is


def _openbb(
    path: str, fetcher: str, lifetime: timedelta, shape: Shape, days: tuple[int, int] | None = None, **fixed: Any
) -> Route:
    provider = path.partition("/")[0]
    package = "us_eia" if provider == "eia" else provider
    return Route(provider, f"openbb_{package}.models.{fetcher}Fetcher", path, lifetime, shape, days, fixed)


def _keyed(route: Route) -> Route:
    return route._replace(needs_key=True)


def _calendar(kind: str, shape: Shape, **fixed: Any) -> Route:
    path, fetcher = f"nasdaq/equity/calendar/{kind}", f"calendar_{kind}:NasdaqCalendar{kind.title()}"
    return _openbb(path, fetcher, 6 * HOUR, shape, WEEK_AHEAD, **fixed)._replace(may_be_empty=True)


def _yahoo(
    function: str, lifetime: timedelta, shape: Shape, days: tuple[int, int] | None = None, **fixed: Any
) -> Route:
    return Route("yahoo", f"traderhub.sources.worker.yahoo:{function}", None, lifetime, shape, days, fixed)


def _oecd(flows: str, key: str, unit: str) -> Route:
    fixed = {"flows": flows.split(), "key": key, "unit": unit}
    return Route("oecd", "traderhub.sources.worker.oecd:observations", None, DAY, economy.oecd, YEARS, fixed)


_PRICES = "TPS,DSD_PRICES@DF_PRICES_ALL TPS,DSD_PRICES_COICOP2018@DF_PRICES_C2018_ALL"  # countries move to the second
_KEY_INDICATORS, _ON_THE_YEAR = "STES,DSD_KEI@DF_KEI", "percent change on a year before"

# fmt: off
ROUTES = {
    "overview": _yahoo("overview", HOUR, companies.overview),
    "estimates": _yahoo("summary", 6 * HOUR, companies.estimates, module="earningsTrend"),
    "earnings": _yahoo("earnings", 6 * HOUR, companies.earnings),
    "next earnings": _yahoo("summary", 12 * HOUR, companies.next_earnings, module="calendarEvents"),
    "news": _yahoo("news", 15 * MINUTE, companies.news),
    "screen": _yahoo("screen", 5 * MINUTE, companies.screen),
    "fund": _yahoo("summary", DAY, funds.portfolio, module="topHoldings"),
    "closes": _yahoo("closes", HOUR, economy.closes, YEAR),
    "yahoo statement": _yahoo("statement", 12 * HOUR, statements.from_yahoo),
    "yahoo insiders": _yahoo("summary", 6 * HOUR, companies.insiders, QUARTER, module="insiderTransactions"),
    "yahoo filings": _yahoo("summary", HOUR, companies.filings, module="secFilings"),

    "sec income": _openbb("sec/income_statement", "income_statement:SecIncomeStatement",
        12 * HOUR, partial(statements.from_sec, "income")),
    "sec balance": _openbb("sec/balance_sheet", "balance_sheet:SecBalanceSheet",
        12 * HOUR, partial(statements.from_sec, "balance")),
    "sec cash": _openbb("sec/cash_flow", "cash_flow:SecCashFlowStatement",
        12 * HOUR, partial(statements.from_sec, "cash")),
    "sec filings": _openbb("sec/company_filings", "company_filings:SecCompanyFilings", HOUR, filings.filings, **LIVE),
    "sec insiders": _openbb("sec/insider_trading", "insider_trading:SecInsiderTrading",
        6 * HOUR, filings.insiders, QUARTER, **LIVE),
    "sec holdings": _openbb("sec/nport_disclosure", "nport_disclosure:SecNportDisclosure",
        DAY, funds.filed_holdings, **LIVE),
    "short interest": _openbb("finra/equity/shorts/short_interest", "equity_short_interest:FinraShortInterest",
        12 * HOUR, markets.short_interest),

    "etfs": _openbb("nasdaq/etf/search", "etf_search:NasdaqEtfSearch", 7 * DAY, markets.etfs),
    "earnings calendar": _calendar("earnings", markets.earnings_calendar),
    "dividend calendar": _calendar("dividend", markets.dividends),
    "ipo calendar": _calendar("ipo", markets.ipos, status="upcoming"),
    "indices": _openbb("cboe/index/search", "index_search:CboeIndexSearch", 7 * DAY, markets.indices, query="", **LIVE),
    "constituents": _openbb("cboe/index/constituents", "index_constituents:CboeIndexConstituents",
        DAY, markets.constituents),

    "fred search": _keyed(_openbb("fred/economy/fred_search", "search:FredSearch",
        DAY, economy.fred_search, order_by="popularity", **LIVE)),
    "fred series": _keyed(_openbb("fred/economy/fred_series", "series:FredSeries",
        HOUR, economy.fred_series, DECADE, **LIVE)),
    "fred regional": _keyed(_openbb("fred/economy/fred_regional", "regional:FredRegionalData",
        DAY, economy.fred_regional, **LIVE)),
    "spot": _keyed(_openbb("fred/commodity/price/spot", "commodity_spot_prices:FredCommoditySpotPrices",
        6 * HOUR, economy.spot, YEAR, **LIVE)),
    "bls search": _openbb("bls/search", "search:BlsSearch", 7 * DAY, markets.bls_search)._replace(is_bundled=True),
    "bls series": _keyed(_openbb("bls/series", "series:BlsSeries",
        HOUR, economy.bls_series, YEARS, calculations=False)),
    "energy": _keyed(_openbb("eia/short_term_energy_outlook", "short_term_energy_outlook:EiaShortTermEnergyOutlook",
        DAY, economy.energy_outlook, (-430, 366))),
    "petroleum": _openbb("eia/petroleum_status_report", "petroleum_status_report:EiaPetroleumStatusReport",
        HOUR, economy.petroleum, YEAR, category="balance_sheet", **LIVE),
    "fx": _openbb("ecb/exchange_rates", "currency_historical:ECBCurrencyHistorical",
        HOUR, economy.exchange_rates, YEAR, **LIVE),
    "euro payments": _openbb("ecb/balance_of_payments", "balance_of_payments:ECBBalanceOfPayments",
        DAY, economy.euro_payments, YEARS, **LIVE),

    "inflation": _oecd(_PRICES, "{}.M+Q.N.CPI.PA._T.N.GY", _ON_THE_YEAR),
    "overnight rate": _oecd(_KEY_INDICATORS, "{}.M.IRSTCI.PA._Z._Z._Z", "percent"),
    "3m rate": _oecd(_KEY_INDICATORS, "{}.M.IR3TIB.PA._Z._Z._Z", "percent"),
    "10y rate": _oecd(_KEY_INDICATORS, "{}.M.IRLT.PA._Z._Z._Z", "percent"),
    "retail": _oecd(_KEY_INDICATORS, "{}.M+Q.TOVM.GR.G47.Y.GY", _ON_THE_YEAR),
    "leading": _oecd("STES,DSD_STES@DF_CLI", "{}.M.LI...AA.IX..H", "index, trend=100"),
    "share prices": _oecd("STES,DSD_STES@DF_FINMARK", "{}.M.SHARE......", "index"),
    "house prices": _oecd("TPS,DSD_RHPI_TARGET@DF_RHPI_TARGET", "COU.{}.Q.RHPI.IX....", "index"),
    "unemployment": _oecd("TPS,DSD_LFS@DF_IALFS_UNE_M", "{}....Y._T.Y_GE15..M", "percent"),

    "ports": _openbb("imf/port_info", "port_info:ImfPortInfo", 7 * DAY, markets.ports),
    "port volume": _openbb("imf/port_volume", "port_volume:ImfPortVolume", 12 * HOUR, shipping.port, YEAR),
    "chokepoint": _openbb("imf/chokepoint_volume", "maritime_chokepoint_volume:ImfMaritimeChokePointVolume",
        12 * HOUR, shipping.chokepoint, YEAR),
    "traffic": _openbb("imf/chokepoint_volume", "maritime_chokepoint_volume:ImfMaritimeChokePointVolume",
        12 * HOUR, shipping.traffic, YEAR, chokepoint=",".join(shipping.MAIN_CHOKEPOINTS)),

    "policy rate": _openbb("federal_reserve/ny/effr", "federal_funds_rate:FederalReserveFederalFundsRate",
        HOUR, economy.policy_rate, YEAR),
    "yields": _openbb("federal_reserve/treasury_rates", "treasury_rates:FederalReserveTreasuryRates",
        HOUR, economy.yields, YEAR),
    "fed documents": _openbb("federal_reserve/fomc_documents", "fomc_documents:FederalReserveFomcDocuments",
        HOUR, markets.documents),
    "fed holdings": _openbb("federal_reserve/ny/central_bank_holdings",
        "central_bank_holdings:FederalReserveCentralBankHoldings", 6 * HOUR, economy.balance_sheet, YEAR, summary=True),
    "dealers": _openbb("federal_reserve/ny/primary_dealer_positioning",
        "primary_dealer_positioning:FederalReservePrimaryDealerPositioning", 6 * HOUR, economy.dealers, YEAR),

    "crypto futures": _openbb("deribit/market/book_summary", "book_summary:DeribitBookSummary",
        MINUTE, crypto.futures, kind="future"),
    "crypto options": _openbb("deribit/market/book_summary", "book_summary:DeribitBookSummary",
        MINUTE, crypto.options, kind="option"),
}
# fmt: on
