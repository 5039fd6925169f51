"""Tags and filters that every template may use without loading them."""

import re
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def here(context: Any, name: str, *arguments: object) -> str:
    """Like `url`, inside the current project."""
    return reverse(name, args=[context["project"].pk, *arguments])


@register.simple_tag(takes_context=True)
def tab(context: Any, label: str, address: str, exact: bool = False) -> str:
    """A link that is marked while the reader is at or below its address."""
    path = context["request"].path
    current = path == address if exact else path.startswith(address)
    return format_html(
        '<a href="{}" aria-current="{}">{}</a>', address, str(current).lower(), label
    )


@register.filter
def rater_link(path: str) -> str:
    """The private link that an address lies below, if any. Raters have no other start page."""
    found = re.match(r"/rate/[\w-]+/", path)
    return found[0] if found else ""


@register.filter
def duration(seconds: float) -> str:
    if seconds < 55:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes / 60:.1f} h"
