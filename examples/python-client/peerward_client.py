"""A client of a peerward gateway, following docs/internals/gateway-handshake.md and docs/internals/wire-protocol.md.

It makes one call at a time, and needs PyNaCl (python3-nacl on Debian) for the cipher.
"""

import hashlib
import hmac
import json
import os
import socket
import struct
import time

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt
from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt
from nacl.exceptions import CryptoError

HANDSHAKE_MAGIC = b"PWGATE01"
MAX_HANDSHAKE_BODY = 4096
FRAME_MAGIC = b"LCTXIR02"
NONCE_BYTES = 24
TAG_BYTES = 16

# The largest request and the largest response of each profile.
CEILINGS = {
    "ordinary": (1_048_576, 1_048_576),
    "org_policy_verifier": (9_857_712, 7_389_184),
    "artifact_reader": (89_161_776, 50_421_760),
    "artifact_author": (63_340_560, 11_425_120),
}

# The middle of the 60 seconds that a deadline may lie ahead.
DEADLINE_SECONDS = 30


class GatewayError(Exception):
    """The gateway refused the session, broke a rule or went away."""


class CallFailed(Exception):
    """The gateway answered with a failure.

    If `retryable` is true, the call did not run: make it again, on a new session. Otherwise the session is still good.
    """

    def __init__(self, code, request_id, retryable=False):
        detail = f"the gateway's log has the detail under {request_id}"
        super().__init__(f"{code}; {'the call did not run, and is safe to retry' if retryable else detail}")
        self.code = code
        self.retryable = retryable
        self.request_id = request_id


def derive(key, label, transcript):
    """32 bytes of HKDF-SHA-256, salted with the transcript's hash."""
    extracted = hmac.digest(hashlib.sha256(transcript).digest(), key, "sha256")
    return hmac.digest(extracted, label + b"\x01", "sha256")


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def compact_json(value):
    """With its keys in the right order, a request written so is in canonical form."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def read_exactly(connection, size):
    data = bytearray()
    while len(data) < size:
        chunk = connection.recv(size - len(data))
        if not chunk:
            raise GatewayError("the gateway closed the connection")
        data += chunk
    return bytes(data)


def message(body):
    return HANDSHAKE_MAGIC + struct.pack(">H", len(body)) + body


def read_message_body(connection):
    magic, size = struct.unpack(">8sH", read_exactly(connection, 10))
    if magic != HANDSHAKE_MAGIC or size > MAX_HANDSHAKE_BODY:
        raise GatewayError("the other end is not a gateway of this version")
    return read_exactly(connection, size)


def shake_hands(connection, key, client, peer, operation, random):
    """Returns the session's key and its terms."""
    hello = message(random + f"{client}\n{peer}\n{operation}".encode())
    connection.sendall(hello)
    challenge = read_message_body(connection)
    if len(challenge) != 32:
        raise GatewayError("the challenge is not 32 bytes")
    transcript = hello + message(challenge)

    proof = message(derive(key, b"PWGATE01 client proof", transcript))
    connection.sendall(proof)
    transcript += proof

    verdict = read_message_body(connection)
    if not verdict:
        raise GatewayError(f"the gateway knows no client {client!r} with this key")
    server_proof, text = verdict[:32], verdict[32:]
    if not hmac.compare_digest(server_proof, derive(key, b"PWGATE01 server proof", transcript + text)):
        raise GatewayError("the gateway did not prove that it holds the key")
    terms = json.loads(text)
    if terms["status"] != "accepted":
        raise GatewayError(f"the gateway refused {peer}.{operation}: {terms['status']}")
    return derive(key, b"PWGATE01 session key", transcript + message(verdict)), terms


def seal_request(payload, key, nonce):
    header = FRAME_MAGIC + struct.pack(">I", len(payload))
    return header + nonce + encrypt(payload, header + b"request\0", nonce, key)


def read_response(connection, key, ceiling):
    header = read_exactly(connection, 12)
    magic, size = struct.unpack(">8sI", header)
    if magic != FRAME_MAGIC or not 1 <= size <= ceiling:
        raise GatewayError("the reply has a bad header")
    nonce = read_exactly(connection, NONCE_BYTES)
    sealed = read_exactly(connection, size + TAG_BYTES)
    try:
        return json.loads(decrypt(sealed, header + b"response\0", nonce, key))
    except CryptoError:
        raise GatewayError("the reply was altered") from None


def build_request(terms, operation, sequence, deadline_unix_ms, text):
    return {
        "protocol_version": "leanctx.runtime-exchange/v1",
        "session_id": terms["session_id"],
        "request_id": f"{terms['session_id']}-{sequence}",
        "sequence": sequence,
        "deadline_unix_ms": deadline_unix_ms,
        "invocation": {
            "schema_version": 1,
            "invocation_id": terms["session_id"],
            "engine": {"engine_id": terms["engine_id"], "engine_version": terms["engine_version"]},
            "operation": {"capability_id": operation, "capability_version": terms["capability_version"]},
            "input_ref": "input",
            "input_digest": digest(text.encode()),
            "source_refs": ["input"],
            "policy_admission": {"policy_ref": terms["policy_ref"], "decision": "admitted"},
        },
        "input": text,
    }


def open_socket(address):
    """`address` is a Unix socket's path, or a pair of host and port."""
    timeout = DEADLINE_SECONDS + 5
    if isinstance(address, tuple):
        return socket.create_connection(address, timeout)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(timeout)
    connection.connect(address)
    return connection


class Session:
    """A connection to one operation. After a GatewayError or an OSError, open a new one."""

    def __init__(self, connection, client, key, peer, operation):
        self.connection = connection
        self.operation = operation
        self.key, self.terms = shake_hands(connection, key, client, peer, operation, os.urandom(32))
        self.opened_at = time.monotonic()
        self.sequence = 0

    def call(self, value):
        server_now = self.terms["now_unix_ms"] + int((time.monotonic() - self.opened_at) * 1000)
        deadline = server_now + DEADLINE_SECONDS * 1000
        request = build_request(self.terms, self.operation, self.sequence + 1, deadline, compact_json(value))
        payload = compact_json(request).encode()
        request_ceiling, response_ceiling = CEILINGS[self.terms["profile"]]
        if len(payload) > request_ceiling:
            raise ValueError(f"the input is too large for the profile {self.terms['profile']}")

        self.sequence += 1
        self.connection.sendall(seal_request(payload, self.key, os.urandom(NONCE_BYTES)))
        response = read_response(self.connection, self.key, response_ceiling)
        if response["request_digest"] != digest(payload):
            raise GatewayError("the reply answers another request")

        observation, output = response["observation"], response.get("output")
        if output is None:
            failure = observation["failure"]
            raise CallFailed(failure["code"], request["request_id"], failure["retryable_by_host"])
        if observation["output_digest"] != digest(output.encode()):
            raise GatewayError("the output does not match its digest")
        return json.loads(output) if output else None
