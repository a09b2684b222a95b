"""The content security policy: nothing inline, and nothing from another site."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

View = Callable[[HttpRequest], HttpResponseBase]

_ALWAYS = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
)


def content_security_policy(get_response: View) -> View:
    """A response can allow framing, by `xframe_options_exempt`."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        rules = list(_ALWAYS)
        if not getattr(response, "xframe_options_exempt", False):
            rules.append("frame-ancestors 'none'")
        response.setdefault("Content-Security-Policy", "; ".join(rules))
        return response

    return middleware
