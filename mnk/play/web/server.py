"""Serving the page on loopback, to its own page alone."""

import base64
import logging
import socket
import threading
import webbrowser
from urllib.parse import urlencode

import flask
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from mnk.play.web.api import Api, Link
from mnk.play.web.page import render
from mnk.play.web.pictures import Json
from mnk.rules.game_files import game_text
from mnk.support.errors import InputError, RunError

HOST, USUAL_PORT = "127.0.0.1", 8765  # the same port each time keeps people's links working
MOST_BYTES = 2 << 20
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:; connect-src 'self'"
)


def _refuse_other_sites() -> None:
    """Another site may link to the page, and nothing more."""
    request = flask.request
    is_own = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    is_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    if request.origin not in (None, request.host_url.rstrip("/")) or not (is_own or is_link):
        flask.abort(403, "only the board's own page may ask this server")


def _link_in_request() -> Link:
    link = flask.request.get_json()
    if not isinstance(link, dict) or not all(isinstance(value, str) for value in link.values()):
        flask.abort(400, "a request is an object of strings")
    if "file" in link:
        try:
            link["text"] = game_text(base64.b64decode(link["file"]))
        except ValueError as error:
            raise InputError(f"the file cannot be read: {error}") from None
    return link


def make_app(api: Api, choices: Json) -> flask.Flask:
    """`choices` are those with which the first screen opens."""
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MOST_BYTES)
    app.before_request(_refuse_other_sites)
    answers = {name: getattr(api, name) for name in vars(Api) if not name.startswith("_")}

    @app.get("/")
    def page() -> tuple[str, dict[str, str]]:
        return render("mnk", {"choices": choices}), {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'"}

    @app.post(f"/api/<any({','.join(answers)}):name>")
    def answer(name: str) -> Json:
        return answers[name](_link_in_request())

    @app.errorhandler(InputError)
    @app.errorhandler(RunError)
    def bad_input(error: Exception) -> tuple[Json, int]:
        return {"error": str(error)}, 400

    @app.errorhandler(HTTPException)
    def bad_request(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 400

    return app


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((HOST, 0))
        raise RunError(f"cannot listen on port {port} ({error.strerror}); choose another --port") from None


def serve(app: flask.Flask, port: int | None, link: Link | None, opens_browser: bool) -> None:
    """Until Ctrl-C. With a `link`, the address leads straight to that game."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with _listen(port) as listener:
        port = listener.getsockname()[1]
        server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())
        fragment = f"#{urlencode({key: value for key, value in link.items() if value}, safe='/,')}" if link else ""
        address = f"http://{HOST}:{port}/{fragment}"
        print(f"The board is at {address}\nPress Ctrl-C to end it.", flush=True)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever()
