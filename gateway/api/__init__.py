"""What a domain needs to declare a command. Services that keep files (`events`, `workspaces`) are imported by name."""

from gateway.api.call import Call, Caller, Channel, Workspace
from gateway.api.command import ANYONE, EXECUTE, FOLLOWS, OWNER, PRESENT, READ, TIMELESS, WRITE, Command, Group, command
from gateway.api.errors import (
    AliceError,
    AwaitingApproval,
    BadInput,
    Damaged,
    NotFound,
    OutcomeUnknown,
    Refused,
    Unavailable,
    did_you_mean,
    form,
)
from gateway.api.results import DETAIL, MARKDOWN, VERBATIM, Listing, Page, Result, Row
from gateway.api.services import Clock, Home, Service, Services
from gateway.api.values import Duration, Moment, Money, Number, Percent, Positive, Text, Typed, Value, about, plain

__all__ = [
    "ANYONE", "DETAIL", "EXECUTE", "FOLLOWS", "MARKDOWN", "OWNER", "PRESENT", "READ", "TIMELESS",
    "VERBATIM", "WRITE",
    "AliceError", "AwaitingApproval", "BadInput", "Call", "Caller", "Channel", "Clock", "Command", "Damaged",
    "Duration", "Group", "Home", "Listing", "Moment", "Money", "NotFound", "Number", "OutcomeUnknown", "Page",
    "Percent", "Positive", "Refused", "Result", "Row", "Service", "Services", "Text", "Typed", "Unavailable", "Value",
    "Workspace", "about", "command", "did_you_mean", "form", "plain",
]  # fmt: skip
