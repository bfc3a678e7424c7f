"""How a check fails."""


class CheckFailed(AssertionError):
    """A component broke its contract. The message says what to change."""


def require(holds: object, advice: str) -> None:
    if not holds:
        raise CheckFailed(advice)
