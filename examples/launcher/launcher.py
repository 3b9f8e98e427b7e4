"""Starts a peer as the reference host does, and has it score two candidates for a prompt.

python3 examples/launcher/launcher.py "$(command -v node)" "$PWD/dist/cli.js" launch peerward:intelligence
"""

import argparse
import contextlib
import json
import os
import socket
import stat
import struct
import subprocess
import sys
import tempfile
import time

from wire import PROTOCOL, LaunchError, digest, encode, read_response, require, seal_request

CAPABILITY = {"id": "pro.runtime.adaptive_context", "version": "1.0.0"}
READY = {"schema_version": 1, "status": "ready"}
CANDIDATES = [
    {"candidate_id": 0, "relevance_milli": 850, "confidence_milli": 900, "tokens": 64, "stale": False},
    {"candidate_id": 1, "relevance_milli": 420, "confidence_milli": 700, "tokens": 96, "stale": True},
]


def seconds_until(deadline):
    left = deadline - time.time()
    require(left > 0, "the deadline has passed")
    return left


@contextlib.contextmanager
def started(command, folder, stdin):
    """The peer gets a private folder, and an environment with no PATH."""
    environment = {name: folder for name in ("HOME", "TMPDIR", "XDG_RUNTIME_DIR")}
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as peer:
        try:
            yield peer
        finally:
            peer.kill()


def printed_by(peer, deadline):
    """What the peer printed, provided that it has ended well and in time."""
    peer.wait(seconds_until(deadline))
    complaint = peer.stderr.read().decode().strip()
    require(peer.returncode == 0 and not complaint, f"the peer exited {peer.returncode}: {complaint}")
    return json.loads(peer.stdout.read())


def describe(command, folder, budget):
    deadline = time.time() + budget
    with started([*command, "--describe"], folder, subprocess.DEVNULL) as peer:
        description = printed_by(peer, deadline)
    require(description["protocol_version"] == PROTOCOL, "the peer speaks another protocol")
    require(CAPABILITY in description["capabilities"], "the peer lacks adaptive context")
    return description


def request_for(text, description, deadline):
    input_digest = digest(text.encode())
    name = "context-" + input_digest.removeprefix("sha256:")
    source = "projection:" + input_digest
    return {
        "protocol_version": PROTOCOL,
        "session_id": name,
        "request_id": name,
        "sequence": 1,
        "deadline_unix_ms": int(deadline * 1000),
        "invocation": {
            "schema_version": 1,
            "invocation_id": name,
            "engine": {field: description[field] for field in ("engine_id", "engine_version")},
            "operation": {"capability_id": CAPABILITY["id"], "capability_version": CAPABILITY["version"]},
            "input_ref": source,
            "input_digest": input_digest,
            "source_refs": [source],
            "policy_admission": {"policy_ref": "policy:" + name, "decision": "admitted"},
        },
        "input": text,
    }


def bootstrap_for(request, key):
    repeated = {field: request[field] for field in ("session_id", "deadline_unix_ms", "invocation")}
    return encode({"schema_version": 1, "key": list(key), **repeated})


def exchange(peer, connection, request, key, deadline):
    connection.settimeout(seconds_until(deadline))
    try:
        connection.sendall(seal_request(request, key))
        with connection.makefile("rb") as stream:
            return read_response(stream, request, key)
    finally:
        # Our side is still open. If there was no response, this reports the peer's own reason.
        require(printed_by(peer, deadline) == READY, "the peer printed something else")


def call_inherited(command, folder, request, deadline):
    key = os.urandom(32)
    ours, theirs = socket.socketpair()
    with ours, started([*command, "--serve-inherited"], folder, theirs) as peer:
        theirs.close()
        bootstrap = bootstrap_for(request, key)
        ours.sendall(struct.pack(">I", len(bootstrap)) + bootstrap)
        return exchange(peer, ours, request, key, deadline)


def is_listening(path):
    return os.path.exists(path) and os.lstat(path).st_mode == stat.S_IFSOCK | 0o600


def call_once(command, folder, request, deadline):
    key = os.urandom(32)
    path = os.path.join(folder, "peer.sock")
    with started([*command, "--serve-once", path], folder, subprocess.PIPE) as peer:
        peer.stdin.write(bootstrap_for(request, key))
        peer.stdin.close()
        while not is_listening(path):
            if peer.poll() is not None:
                printed_by(peer, deadline)
            time.sleep(min(0.001, seconds_until(deadline)))
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(path)
            response = exchange(peer, connection, request, key, deadline)
    require(not os.path.exists(path), "the peer left its socket behind")
    return response


def scores_in(response):
    observation = response["observation"]
    if observation["status"] != "succeeded":
        raise LaunchError(f"the call failed: {observation['failure']['code']}")
    output = json.loads(response["output"])
    scores = output.pop("scores_milli")
    require(output == {"schema_version": 1, "strategy": "budget_relevance_v1"}, "the output has other keys")
    require(len(scores) == len(CANDIDATES), "there is not one score for each candidate")
    require(all(score in range(1, 1001) for score in scores), "a score is out of range")
    return [score / 1000 for score in scores]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--once", action="store_true", help="use --serve-once, whatever the peer offers")
    parser.add_argument("--budget", type=float, default=2, help="seconds for each process (default: 2)")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the peer's program, by absolute paths")
    options = parser.parse_args()
    if not options.command:
        parser.error("name the peer's program")

    with tempfile.TemporaryDirectory() as folder:
        description = describe(options.command, folder, options.budget)
        inherits = "inherited-v1" in description.get("local_transports", []) and not options.once
        text = encode({"schema_version": 1, "budget_tokens": 256, "candidates": CANDIDATES}).decode()
        deadline = time.time() + options.budget
        call = call_inherited if inherits else call_once
        response = call(options.command, folder, request_for(text, description, deadline), deadline)
    print(json.dumps(scores_in(response)))


if __name__ == "__main__":
    try:
        main()
    except (LaunchError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"launcher: {error}")
