"""Proof that a caller holds a client certificate, for which Kubernetes has no review.

TLS ends at the API server's proxy, so the certificate never reaches the operator. In its place comes a short-lived
JWT that is signed with the certificate's key and carries its chain.
"""

from base64 import b64decode, b64encode
from datetime import datetime, timedelta

import jwt
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key
from cryptography.x509.verification import Criticality, ExtensionPolicy, PolicyBuilder, Store, VerificationError

from belfry.model.base import Json

AUDIENCE = "belfry.dev/api"
LIFE = timedelta(minutes=1)
CLOCK_SKEW = timedelta(seconds=30)
_BY_CURVE = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}
# The web's rules, less two extensions that Kubernetes does without. They include the usage for client authentication.
_USERS = (
    ExtensionPolicy.webpki_defaults_ee()
    .may_be_present(x509.SubjectAlternativeName, Criticality.AGNOSTIC, None)
    .may_be_present(x509.AuthorityKeyIdentifier, Criticality.AGNOSTIC, None)
)
_MALFORMED = (ValueError, TypeError, LookupError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)


class BadProof(Exception):
    pass


def sign(certificates: bytes, private_key: bytes, now: datetime) -> str:
    """Both are PEM, with the user's own certificate first. Raises BadProof."""
    try:
        chain, key = x509.load_pem_x509_certificates(certificates), load_pem_private_key(private_key, None)
    except _MALFORMED as error:
        raise BadProof("the client certificate or its key cannot be read") from error
    if not isinstance(key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey):
        raise BadProof("the client certificate's key is neither RSA nor ECDSA")
    x5c = [b64encode(certificate.public_bytes(Encoding.DER)).decode() for certificate in chain]
    return jwt.encode({"aud": AUDIENCE, "iat": now, "exp": now + LIFE}, key, _algorithm(key.public_key()), {"x5c": x5c})


def verify(proof: str, authorities: str) -> Json:
    """The user that the API server would make of the certificate, as a TokenReview gives one. Raises BadProof."""
    try:
        leaf, *others = (x509.load_der_x509_certificate(b64decode(c)) for c in jwt.get_unverified_header(proof)["x5c"])
        trusting = PolicyBuilder().store(Store(x509.load_pem_x509_certificates(authorities.encode())))
        policy = trusting.extension_policies(ca_policy=ExtensionPolicy.webpki_defaults_ca(), ee_policy=_USERS)
        policy.build_client_verifier().verify(leaf, others)
        if not isinstance(key := leaf.public_key(), rsa.RSAPublicKey | ec.EllipticCurvePublicKey):
            raise BadProof("the certificate's key is neither RSA nor ECDSA")
        claims = jwt.decode(
            proof, key, [_algorithm(key)], {"require": ["iat", "exp"]}, audience=AUDIENCE, leeway=CLOCK_SKEW
        )
        if not claims["exp"] - claims["iat"] <= LIFE.total_seconds():
            raise BadProof("the proof of the certificate is made to last longer than a minute")
        return _user(leaf.subject)
    except VerificationError:
        raise BadProof("the certificate is not a valid client certificate of this cluster") from None
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
        raise BadProof("the proof of the certificate is not of this minute; check your clock") from None
    except (jwt.PyJWTError, *_MALFORMED):
        raise BadProof("the proof of the certificate is malformed, or not signed with its key") from None


def _algorithm(key: rsa.RSAPublicKey | ec.EllipticCurvePublicKey) -> str:
    """The key decides, and never the proof's own header."""
    if isinstance(key, rsa.RSAPublicKey):
        return "PS256"
    if key.curve.name not in _BY_CURVE:
        raise BadProof(f"the certificate's curve, {key.curve.name}, is not supported")
    return _BY_CURVE[key.curve.name]


def _user(subject: x509.Name) -> Json:
    names, groups = (
        [str(part.value) for part in subject.get_attributes_for_oid(oid)]
        for oid in (x509.NameOID.COMMON_NAME, x509.NameOID.ORGANIZATION_NAME)
    )
    if not names or not names[-1]:
        raise BadProof("the certificate names no user")
    return {"username": names[-1], "groups": [*groups, "system:authenticated"]}
