"""Entries that go beyond the paper."""

from rctheory.campaign.entry import Entry
from rctheory.claims.beyond import nilpotent, noise, resolution, rough_henon, tanh_conjecture

BEYOND: tuple[Entry, ...] = tuple(
    module.STUDY for module in (resolution, tanh_conjecture, nilpotent, rough_henon, noise)
)
