"""As much of leanctx.runtime-exchange/v1 as one call needs: frames, a request, and its response."""

import hashlib
import json
import os
import struct

from nacl.bindings import (
    crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt,
    crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt,
)

PROTOCOL = "leanctx.runtime-exchange/v1"
MAGIC = b"LCTXIR02"
HEADER_BYTES, NONCE_BYTES, TAG_BYTES = 12, 24, 16
MAX_MESSAGE_BYTES = 1024 * 1024


class LaunchError(Exception):
    """The peer broke the contract, or gave no answer."""


def require(condition, problem):
    if not condition:
        raise LaunchError(problem)


def encode(value):
    """Canonical, provided that the keys were written in the protocol's order."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def seal_request(request, key):
    payload = encode(request)
    header = MAGIC + struct.pack(">I", len(payload))
    nonce = os.urandom(NONCE_BYTES)
    return header + nonce + encrypt(payload, header + b"request\0", nonce, key)


def read_exactly(stream, size):
    data = stream.read(size)
    require(len(data) == size, "the peer sent no whole response")
    return data


def read_response(stream, request, key):
    """Reads one frame, and checks that it answers this request."""
    header = read_exactly(stream, HEADER_BYTES)
    magic, size = struct.unpack(">8sI", header)
    require(magic == MAGIC and 0 < size <= MAX_MESSAGE_BYTES, "the frame has a bad header")
    nonce = read_exactly(stream, NONCE_BYTES)
    sealed = read_exactly(stream, size + TAG_BYTES)
    response = json.loads(decrypt(sealed, header + b"response\0", nonce, key))

    observation = response["observation"]
    require(response["protocol_version"] == PROTOCOL, "the response is of another protocol")
    require(response["request_digest"] == digest(encode(request)), "it answers another request")
    if response["output"] is not None:
        output_digest = digest(response["output"].encode())
        require(observation["output_digest"] == output_digest, "the output has another digest")
    return response
