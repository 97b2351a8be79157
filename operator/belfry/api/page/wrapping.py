"""What `belfry ui` and the operator agree on, so that the page passes the API server's service proxy intact.

The proxy parses and rewrites every text/html answer, and every Location. It leaves these two alone.
"""

ROOT = "/ui/"
WRAPPED_HTML = "application/vnd.belfry.page"
WRAPPED_LOCATION = "Belfry-Location"

SAFEGUARDS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}
