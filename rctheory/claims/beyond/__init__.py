"""Entries that go beyond the paper."""

from rctheory.campaign.entry import Entry

BEYOND: tuple[Entry, ...] = ()
