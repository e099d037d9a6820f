"""The one error that callers are expected to handle."""


class InputError(ValueError):
    """A file or value cannot be used. The message is one line that names it and the cause."""


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value:g}")


def is_out_of_memory(error: BaseException) -> bool:
    """Torch reports it as a `RuntimeError`, which on the CPU and on MPS only its words set apart."""
    words = ("out of memory", "allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or any(phrase in str(error).lower() for phrase in words)
