"""A number with the words that agree with it, for messages."""


def counted(number: int, one: str, many: str | None = None) -> str:
    """`1 fact` or `1,200 facts`. Give `many` where an added s does not make it."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
