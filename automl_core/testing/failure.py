"""How a check fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from automl_core.errors import SkipTrial, describe_with_place


class CheckFailed(AssertionError):
    """A component broke its contract. The message says what to change."""


def require(holds: object, advice: str) -> None:
    if not holds:
        raise CheckFailed(advice)


@contextmanager
def fails_at(params: dict[str, Any]) -> Iterator[None]:
    """Names the point of the space in any failure. A component may decline a point."""
    try:
        yield
    except SkipTrial:
        return
    except Exception as error:
        cause = str(error) if isinstance(error, CheckFailed) else describe_with_place(error)
        raise CheckFailed(
            f"It fails at {params}: {cause.rstrip('.')}. Fix that, or leave the point out of "
            "the space with a narrower range, a cap or a `when`."
        ) from error
