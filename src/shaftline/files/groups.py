"""Choosing among the groups of a file that holds several time axes."""

from collections import Counter
from dataclasses import replace

from shaftline.channels.names import named_currents
from shaftline.channels.selection import ChannelChoice, Pick, listing, resolve
from shaftline.errors import InputError
from shaftline.files.stored import Group, narrowed


def is_preview(group: Group, groups: list[Group]) -> bool:
    """Loggers keep thinned copies of the same channels for their own displays."""
    return any(other.channels == group.channels and (other.rate_hz or 0) > (group.rate_hz or 1e300) for other in groups)


def distinct(groups: list[Group]) -> list[Group]:
    """The groups that are no previews. A channel whose name recurs in another becomes group/name."""
    groups = [group for group in groups if not is_preview(group, groups)]
    uses = Counter(name for group in groups for name in {channel.name for channel in group.channels})
    return [
        replace(
            group,
            channels=tuple(
                replace(channel, name=f"{group.name or k + 1}/{channel.name}") if uses[channel.name] > 1 else channel
                for channel in group.channels
            ),
        )
        for k, group in enumerate(groups)
    ]


def choose(path: str, groups: list[Group], choice: ChannelChoice | None) -> tuple[Group, tuple[Pick, ...] | None]:
    """The group that was asked for, cut down to the channels asked for, and how to name and sign those."""
    groups = distinct(groups)
    if choice is None:
        likely = groups if len(groups) == 1 else [group for group in groups if named_currents(group.channels)]
        if len(likely) != 1:
            options = "; ".join(listing(group.channels) for group in (likely or groups)[:4])
            raise InputError(
                f"{path}: holds {len(groups)} groups of channels, each with its own timing; "
                f"choose from one with --channels ({options})"
            )
        return likely[0], None
    places = [(g, k) for g, group in enumerate(groups) for k in range(len(group.channels))]
    picks = resolve([groups[g].channels[k] for g, k in places], choice, path)
    chosen = [places[pick.position] for pick in picks]
    if len({g for g, _ in chosen}) > 1:
        raise InputError(
            f"{path}: the channels chosen are not sampled together; choose from one group (see shaftline inspect)"
        )
    group = narrowed(groups[chosen[0][0]], [k for _, k in chosen])
    return group, tuple(pick._replace(position=k) for k, pick in enumerate(picks))
