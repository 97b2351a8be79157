"""Certificates for users, of the test cluster's authority or of one that a test makes up."""

import os
from base64 import b64decode, b64encode
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.kube import eventually, fetch, kubectl, manifest

PEM = serialization.Encoding.PEM
CLIENT, SERVER = x509.ExtendedKeyUsageOID.CLIENT_AUTH, x509.ExtendedKeyUsageOID.SERVER_AUTH


@dataclass
class Holder:
    certificate: x509.Certificate
    key: object

    @property
    def certificate_pem(self):
        return self.certificate.public_bytes(PEM)

    @property
    def key_pem(self):
        return self.key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())

    @property
    def kubeconfig_user(self):
        parts = {"client-certificate-data": self.certificate_pem, "client-key-data": self.key_pem}
        return {field: b64encode(pem).decode() for field, pem in parts.items()}


def issue(subject, by=None, *, key=None, authority=False, usage=CLIENT, days=1):
    """With the extensions that kubeadm gives. Without `by` it signs itself."""
    key, name = key or ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(subject)
    issuer, now = by.certificate.subject if by else name, datetime.now(UTC)
    begins, ends = now - timedelta(days=2), now + timedelta(days=days)
    draft = x509.CertificateBuilder(issuer, name, key.public_key(), x509.random_serial_number(), begins, ends)
    draft = draft.add_extension(x509.BasicConstraints(authority, None), critical=True)
    draft = draft.add_extension(x509.KeyUsage(True, False, True, False, False, authority, False, False, False), True)
    if not authority:
        draft = draft.add_extension(x509.ExtendedKeyUsage([usage]), critical=False)
    return Holder(draft.sign(by.key if by else key, hashes.SHA256()), key)


def cluster_user(subject):
    pki = Path(os.environ["CLUSTER_DIR"], "pki")
    if pki.exists():  # the cluster without Docker runs no signer
        key = serialization.load_pem_private_key((pki / "ca.key").read_bytes(), None)
        return issue(subject, Holder(x509.load_pem_x509_certificate((pki / "ca.crt").read_bytes()), key))
    key, name = ec.generate_private_key(ec.SECP256R1()), f"test-{uuid4().hex[:8]}"
    request = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(subject)).sign(key, hashes.SHA256())
    spec = {
        "request": b64encode(request.public_bytes(PEM)).decode(),
        "signerName": "kubernetes.io/kube-apiserver-client",
        "usages": ["client auth", "digital signature"],
    }
    version = "certificates.k8s.io/v1"
    kubectl("create", "-f", "-", given=manifest("CertificateSigningRequest", name, apiVersion=version, spec=spec))
    kubectl("certificate", "approve", name)
    signed = eventually(lambda: fetch(f"apis/{version}/certificatesigningrequests/{name}")["status"]["certificate"])
    return Holder(x509.load_pem_x509_certificate(b64decode(signed)), key)
