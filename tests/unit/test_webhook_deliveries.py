from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest

from belfry.controller.settings import Settings
from belfry.core.deliveries import MOST_BYTES_SHOWN, Delivery
from belfry.core.signatures import is_signed, key_of

# The test vectors that GitHub and Standard Webhooks publish.
SENT = datetime.fromtimestamp(1614265330, UTC)
GITHUB = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
STANDARD = {
    "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
    "webhook-timestamp": "1614265330",
    "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
}
SIGNED = {
    "github": (b"It's a Secret to Everybody", {"x-hub-signature-256": GITHUB}, b"Hello, World!"),
    "standard": (b"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", STANDARD, b'{"test": 2432232314}'),
    "gitlab": (b"open sesame", {"x-gitlab-token": "open sesame"}, b"{}"),
    "bearer": (b"sesame", {"authorization": "bearer sesame"}, b"{}"),
}


def holds(scheme, *, headers=(), more_secret=b"", more_body=b"", now=SENT):
    secret, signed, body = SIGNED[scheme]
    return is_signed(scheme, key_of(scheme, secret + more_secret), signed | dict(headers), body + more_body, now)


@pytest.mark.parametrize("scheme", SIGNED)
def test_only_the_secret_signs(scheme):
    assert holds(scheme)
    assert holds(scheme, more_secret=b"\r\n")
    assert not holds(scheme, more_secret=b"more")
    assert holds(scheme, more_body=b" ") == (scheme in ("gitlab", "bearer"))
    for name in SIGNED[scheme][1]:
        for value in ("", "Bearer ", "é", "9" * 5000):
            assert not holds(scheme, headers={name: value})


@pytest.mark.parametrize(
    ("scheme", "secret"),
    [*((scheme, b"\n") for scheme in SIGNED), ("standard", b"whsec_"), ("standard", b"whsec_not base64")],
)
def test_a_secret_that_proves_nothing_is_refused(scheme, secret):
    with pytest.raises(ValueError, match=r"blank|base64"):
        key_of(scheme, secret)


def test_any_of_several_standard_signatures_will_do():
    assert holds("standard", headers={"webhook-signature": f"v1,b2xk v1a,b2xk {STANDARD['webhook-signature']}"})


@pytest.mark.parametrize(("seconds", "fresh"), [(-301, False), (-300, True), (300, True), (301, False)])
def test_a_standard_signature_is_good_for_five_minutes(seconds, fresh):
    assert holds("standard", now=SENT + timedelta(seconds=seconds)) == fresh


@pytest.mark.parametrize(
    ("scheme", "header", "distinct"),
    [
        ("github", "x-github-delivery", False),
        ("github", "x-github-event", False),
        ("github", "idempotency-key", False),
        ("standard", "webhook-id", True),
        ("standard", "webhook-timestamp", False),
        ("gitlab", "idempotency-key", True),
        ("bearer", "idempotency-key", True),
    ],
)
def test_only_what_a_replay_cannot_change_makes_a_new_event(scheme, header, distinct):
    one, other = (Delivery(scheme, STANDARD | {header: value}, b"{}").key for value in "12")
    assert (one != other) == distinct


@pytest.mark.parametrize("body", ['{"a": "é +"}', '\ufeff{"a": "é +"}', urlencode({"payload": '{"a": "é +"}'})])
def test_the_agent_gets_the_events_name_and_the_document(body):
    delivery = Delivery("github", {"x-github-event": "push", "x-hub-signature-256": GITHUB}, body.encode())
    assert delivery.payload == 'Event: push\n\n{"a": "é +"}'
    assert delivery.visible_headers == {"x-github-event": "push"}


def test_any_bytes_become_text_of_bounded_length():
    payload = Delivery("bearer", {}, b"\0\xff" + b"x" * MOST_BYTES_SHOWN).payload
    assert payload.startswith("\ufffd\ufffdx")
    assert payload.endswith("x\n\n[2 more bytes were left out]")


@pytest.mark.parametrize(
    ("given", "port"), [({}, 8081), ({"port": 0}, 0), ({"port": 9000}, 0), ({"port": 0, "webhook_port": 81}, 81)]
)
def test_a_second_operator_leaves_the_webhook_port_to_the_first(given, port):
    assert Settings(**given).port_for_webhooks == port
