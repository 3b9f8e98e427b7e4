"""Plays the server's side of the vectors on standard input, and prints what the Python client made of them."""

import json
import socket
import sys

import peerward_client as client

given = {name: bytes.fromhex(text) for name, text in json.load(sys.stdin).items()}
near, far = socket.socketpair()
far.sendall(given["challenge"] + given["verdict"] + given["response_frame"])

key, terms = client.shake_hands(near, given["key"], "billing", "pricing", "quote", given["client_random"])
request = client.build_request(terms, "quote", 1, 1800000030000, '{"cents":1250}')
frame = client.seal_request(client.compact_json(request).encode(), key, given["request_frame"][12:36])
output = client.read_response(near, key, 4096)["output"]
print(json.dumps({"sent": far.recv(4096).hex(), "key": key.hex(), "frame": frame.hex(), "output": output}))
