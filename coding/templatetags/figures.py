"""How every page writes numbers."""

from django import template

register = template.Library()


@register.filter
def number(value: float | None, places: int = 0) -> str:
    """12345.6 as 12,346, and a missing value as a dash."""
    return "–" if value is None or value == "" else f"{value:,.{places}f}"  # type: ignore[comparison-overlap]


@register.filter
def percent(share: float | None, places: int = 0) -> str:
    return "–" if share is None else f"{share:.{places}%}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"


@register.filter
def words(name: str) -> str:
    """A question's or an option's name as a phrase."""
    return str(name).replace("_", " ").capitalize()
