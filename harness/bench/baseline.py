#!/usr/bin/env python3
"""The speed baseline of `tacverify bench`: a request and its receipt on the paper's stack.

That stack is Python, sqlite3 and the package cryptography, in version 48 or later. The workload is that of
workload.go, with ML-DSA-44. The output is one JSON object:

    pair_p50_us          the median time to sign, check and commit a request, and then its receipt
    consume_pairs_per_s  the rate of checking and committing alone, on pairs that were signed beforehand

This is no TAC consumer. It does the work that an honest pair causes, but has no grants, plans or chained log,
so a comparison with it understates the product.
"""

import hashlib
import json
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from fractions import Fraction
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA44PrivateKey

WARM_UP, TIMED = 600, 1200
VISITS, ROLES = 50, ["monitoring", "scoring", "access", "response"]
PAYLOAD = b"x" * 256

PREFIXES = {"request": b"TAC-Request-v1", "receipt": b"TAC-Evidence-v1"}
PRIVATE_KEYS = {kind: MLDSA44PrivateKey.generate() for kind in PREFIXES}
PUBLIC_KEYS = {kind: key.public_key() for kind, key in PRIVATE_KEYS.items()}

# The defaults of clause G5.
PRIOR_WEIGHT = 2
BETA = [Fraction(text) for text in ("0", "1/5", "9/20", "7/10")]
NU = [Fraction(text) for text in ("1", "4/5", "1/2", "1/4")]

encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def signed_bytes(kind, body):
    return b"%s\0%s" % (PREFIXES[kind], encode(body).encode())


def sign(kind, number):
    """Returns the envelope of one kind for the slot with that number."""
    visits, role = divmod(number, len(ROLES))
    episode, visit = divmod(visits, VISITS)
    name = ROLES[role]
    body = {
        "schema": PREFIXES[kind].decode(), "algorithm": "ML-DSA-44", "key_id": kind, "key_epoch": 0,
        "audience": "consumer-1", "subject": "team", "domain": "example", "policy_digest": "f" * 96,
        "episode": str(episode), "visit": visit, "role": name, "event_id": f"{episode}:{visit}:{name}",
        "payload_digest": hashlib.sha384(PAYLOAD).hexdigest(),
    }
    if kind == "request":
        body |= {"agent": name, "operation": "add", "resource": name, "requested_autonomy": 3}
    else:
        body |= {
            "issuer": "observer", "decision_class": "action", "evidence_type": "assessment",
            "verifier_version": "1", "payload_binding": "sha384",
            "observation": {
                "compliant": True, "property_veto": False, "risk_below_threshold": True, "requested_autonomy": 3,
            },
        }
    signature = PRIVATE_KEYS[kind].sign(signed_bytes(kind, body), PREFIXES[kind])
    return encode({kind: body, "signature": signature.hex()})


def authenticate(kind, envelope):
    """Returns the body of an envelope that is canonical, signed and bound to the payload."""
    parsed = json.loads(envelope)
    if encode(parsed) != envelope:
        raise ValueError("malformed")
    body = parsed[kind]
    PUBLIC_KEYS[kind].verify(bytes.fromhex(parsed["signature"]), signed_bytes(kind, body), PREFIXES[kind])
    if body["payload_digest"] != hashlib.sha384(PAYLOAD).hexdigest():
        raise ValueError("payload_mismatch")
    return body


class Store:
    """Commits each message by itself, as durably as the product does."""

    def __init__(self, path):
        self.db = sqlite3.connect(path, isolation_level="IMMEDIATE")
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("PRAGMA synchronous = FULL")
        self.db.execute("CREATE TABLE log (kind TEXT, event TEXT, data TEXT, UNIQUE (kind, event))")
        self.evidence = defaultdict(lambda: (Fraction(0), Fraction(0)))  # r and s, by episode and role
        self.waiting = []  # the receipts of the visit at the frontier

    def close(self):
        self.db.close()

    def submit(self, kind, envelope):
        body = authenticate(kind, envelope)
        with self.db:
            self.append(kind, body["event_id"], envelope)
            if kind == "receipt":
                self.waiting.append(body)
            if len(self.waiting) == len(ROLES):
                self.append("application", body["event_id"], encode([self.decide(each) for each in self.waiting]))
                self.waiting.clear()

    def append(self, kind, event, data):
        self.db.execute("INSERT INTO log VALUES (?, ?, ?)", (kind, event, data))

    def decide(self, receipt):
        """Returns the transition of a compliant receipt, by clauses G1 to G4."""
        holder = receipt["episode"], receipt["role"]
        r, s = self.evidence[holder]
        belief, uncertainty = r / (r + s + PRIOR_WEIGHT), PRIOR_WEIGHT / (r + s + PRIOR_WEIGHT)
        ceiling = max(level for level in range(4) if belief >= BETA[level] and uncertainty <= NU[level])
        self.evidence[holder] = r + 1, s
        decision = "execute" if receipt["observation"]["requested_autonomy"] <= ceiling else "block"
        return {"role": receipt["role"], "r": str(r), "s": str(s), "ceiling": ceiling, "decision": decision}


def time_pairs(path, envelope_for):
    """Returns the seconds that each pair after the warm-up takes on a new store."""
    seconds = []
    with closing(Store(path)) as store:
        for number in range(WARM_UP + TIMED):
            began = time.perf_counter()
            for kind in PREFIXES:
                store.submit(kind, envelope_for(kind, number))
            seconds.append(time.perf_counter() - began)
    return seconds[WARM_UP:]


def main():
    kept = {}

    def sign_and_keep(kind, number):
        kept[kind, number] = sign(kind, number)
        return kept[kind, number]

    with tempfile.TemporaryDirectory() as folder:
        serial = time_pairs(Path(folder, "serial.db"), sign_and_keep)
        consuming = time_pairs(Path(folder, "consuming.db"), lambda kind, number: kept[kind, number])
    print(json.dumps({"pair_p50_us": 1e6 * statistics.median(serial), "consume_pairs_per_s": TIMED / sum(consuming)}))


if __name__ == "__main__":
    main()
