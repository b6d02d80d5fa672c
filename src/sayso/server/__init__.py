"""The ASGI app: HTTP API, event stream, settings and wiring."""
