"""Self-signed certificates."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa


class Certificate:
    def __init__(self, *hosts: str) -> None:
        self.key = rsa.generate_private_key(65537, 2048)
        name = x509.Name.from_rfc4514_string(f"CN={hosts[0]}")
        now, day = datetime.now(UTC), timedelta(days=1)
        self.x509 = (
            x509.CertificateBuilder(
                name, name, self.key.public_key(), x509.random_serial_number(), now - day, now + day
            )
            .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, hosts)), critical=False)
            .sign(self.key, hashes.SHA256())
        )
        self.pem = self.x509.public_bytes(serialization.Encoding.PEM)
        self.key_pem = self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
