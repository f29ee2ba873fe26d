"""`microear studio`."""

import argparse
import sys
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        default=Path("my-words"),
        metavar="DATA",
        help="a new folder, or a data set (default: my-words)",
    )
    parser.add_argument("--port", type=int, default=0, help="of the web page (default: a free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> None:
    import threading
    import webbrowser

    from microear.studio.app import LOOPBACK, open_server

    server, bench = open_server(args.folder, args.port)
    address = f"http://{LOOPBACK}:{server.port}/"
    print(f"{address}\nTakes are saved in {bench.project.folder}. Ctrl-C stops.", flush=True)
    if not args.no_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    sys.setswitchinterval(0.0005)  # so that training in a thread does not hold up the page
    try:
        server.serve_forever()
    finally:
        bench.stop_session()
