"""What shaftline raises and warns of. Each message is one line that gives the cause and the remedy."""

import warnings


class ShaftlineError(Exception):
    """The root of every error that a user can put right."""


class InputError(ShaftlineError, ValueError):
    """A recording, data set, setting or argument cannot be used."""


class ModelError(ShaftlineError):
    """A model file is damaged, too new, or not made for this recording."""


class MissingExtraError(ShaftlineError, ImportError):
    """An optional dependency is not installed."""


class ShaftlineWarning(UserWarning):
    """The input was usable, but something about it deserves a look."""


def warn(message: str) -> None:
    warnings.warn(message, ShaftlineWarning, stacklevel=3)
