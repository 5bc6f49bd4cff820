from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

register = template.Library()
MARKDOWN = MarkdownIt("js-default")  # this preset escapes raw HTML and refuses script links
ANYWHERE_ON_EARTH = timezone(timedelta(hours=-12))


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(MARKDOWN.render(text))


def inline_markdown(text: str) -> SafeString:
    return SafeString(MARKDOWN.renderInline(text))


@register.filter
def utc(moment: datetime) -> str:
    return f"{_written(moment.astimezone(UTC))} UTC"


@register.filter
def when(moment: datetime | str) -> SafeString:
    """A time in UTC, which the page's script rewrites in the reader's zone."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), utc(moment))


@register.filter
def deadline(moment: datetime) -> SafeString:
    return format_html(
        '{} <span class="aoe">({} AoE)</span>',
        when(moment),
        _written(moment.astimezone(ANYWHERE_ON_EARTH)),
    )


@register.simple_tag(takes_context=True)
def section(
    context: template.RequestContext, title: str, name: str, *args: object, alone: bool = False
) -> SafeString:
    """A link in the page's navigation, marked for its page and, unless `alone`, those under it."""
    url = reverse(name, args=args)
    path = context.request.path
    current = path == url if alone else path.startswith(url)
    return format_html(
        '<a href="{}" aria-current="{}">{}</a>', url, "page" if current else "false", title
    )


@register.simple_tag(takes_context=True)
def way_back(context: template.Context) -> str:
    """The query that brings a visitor back after signing in or up."""
    back = (
        context["request"].path if "competition" in context else context.get("redirect_field_value")
    )
    return f"?{urlencode({'next': back})}" if back else ""


def _written(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M}"
