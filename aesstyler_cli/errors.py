"""The one error that callers are expected to handle."""


class InputError(ValueError):
    """A file or value cannot be used. The message is one line that names it and the cause."""


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value:g}")
