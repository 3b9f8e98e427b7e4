"""Calls an operation once for each input, over one connection, and prints each result."""

import argparse
import json
import sys
from pathlib import Path

from peerward_client import CallFailed, GatewayError, Session, open_socket


def parse_address(text):
    host, _, port = text.rpartition(":")
    return (host or "127.0.0.1", int(port)) if port.isdigit() else text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", type=parse_address, help="a socket's path, a port or host:port")
    parser.add_argument("client", help="the client's name in the gateway's config")
    parser.add_argument("key_file", type=Path, help="a file from `peerward keygen`")
    parser.add_argument("operation", help="<peer>.<operation>")
    parser.add_argument("inputs", type=json.loads, nargs="+", help="JSON values")
    arguments = parser.parse_args()

    key = bytes.fromhex(arguments.key_file.read_text(encoding="utf-8-sig"))
    peer, _, operation = arguments.operation.partition(".")
    with open_socket(arguments.address) as connection:
        session = Session(connection, arguments.client, key, peer, operation)
        for value in arguments.inputs:
            print(json.dumps(session.call(value)))


if __name__ == "__main__":
    try:
        main()
    except (CallFailed, GatewayError, OSError, ValueError) as error:
        sys.exit(str(error))
