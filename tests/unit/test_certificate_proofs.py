"""How the holder of a client certificate is known without TLS."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding

from belfry.cluster.proofs import AUDIENCE, BadProof, sign, verify
from support.certificates import SERVER, issue

CA = issue("CN=kubernetes", authority=True)
TRUSTED = CA.certificate_pem.decode()
ADA = issue("CN=ada", CA)


def proof(holder, *issuers, age=0):
    chain = b"".join(each.certificate_pem for each in (holder, *issuers))
    return sign(chain, holder.key_pem, datetime.now(UTC) - timedelta(seconds=age))


def written_by_hand(key=ADA.key, algorithm="ES256", x5c=None, life=60, **claims):
    now = datetime.now(UTC)
    x5c = [b64encode(ADA.certificate.public_bytes(Encoding.DER)).decode()] if x5c is None else x5c
    usual = {"aud": AUDIENCE, "iat": now} | ({"exp": now + timedelta(seconds=life)} if life else {})
    return jwt.encode(usual | claims, key, algorithm, {"x5c": x5c})


@pytest.mark.parametrize(
    "key", [rsa.generate_private_key(65537, 2048), *map(ec.generate_private_key, (ec.SECP256R1(), ec.SECP384R1()))]
)
def test_the_user_and_groups_are_those_of_the_certificate(key):
    user = verify(proof(issue("CN=ada,O=ops,O=dev", CA, key=key)), TRUSTED)

    assert user == {"username": "ada", "groups": ["dev", "ops", "system:authenticated"]}


def test_a_chain_may_lead_to_any_of_the_authorities():
    middle, other = issue("CN=team", CA, authority=True), issue("CN=old", authority=True)

    assert verify(proof(issue("CN=ada", middle), middle), other.certificate_pem.decode() + TRUSTED)["username"] == "ada"


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (lambda: proof(issue("CN=ada", twin := issue("CN=kubernetes", authority=True)), twin), "of this cluster"),
        (lambda: proof(issue("CN=root,O=system:masters", ADA), ADA), "of this cluster"),
        (lambda: proof(issue("CN=ada", CA, days=-1)), "of this cluster"),
        (lambda: proof(issue("CN=ada", CA, usage=SERVER)), "of this cluster"),
        (lambda: proof(issue("O=ops", CA)), "names no user"),
        (lambda: proof(ADA, age=120), "check your clock"),
        (lambda: proof(ADA, age=-120), "check your clock"),
        (lambda: written_by_hand(life=3600), "longer than a minute"),
        (lambda: written_by_hand(life=None), "malformed"),
        (lambda: written_by_hand(aud="another"), "malformed"),
        (lambda: written_by_hand(CA.key), "not signed with its key"),
        (lambda: written_by_hand(None, "none"), "not signed with its key"),
        (lambda: written_by_hand(x5c=[]), "malformed"),
        (lambda: written_by_hand(x5c=[7]), "malformed"),
        (lambda: "é.nonsense", "malformed"),
    ],
)
def test_anything_else_is_refused(made, cause):
    with pytest.raises(BadProof, match=cause):
        verify(made(), TRUSTED)
