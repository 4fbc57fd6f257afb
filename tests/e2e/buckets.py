"""A new bucket in a real store on loopback, with a stranger's object that must stay."""

import io
import json
import secrets

import urllib3
from azure.storage.blob import ContainerClient
from minio import Minio
from minio.credentials import AssumeRoleProvider

THEIRS = {"tables/theirs": b"keep", "other": b"keep"}


class Bucket:
    def flags(self, **changes):
        """A change to None leaves that option out."""
        options = {**self.options, **self.credentials, **changes}
        given = [f"--storage-option={key}={value}" for key, value in options.items() if value]
        return [f"--storage-backend={self.backend}", *given]

    def lines(self):
        return [f"{key}={value}" for key, value in {**self.options, **self.credentials}.items()]


class S3Bucket(Bucket):
    backend = "s3"

    def __init__(self, server, name=None):
        self.name = name or "b" + secrets.token_hex(6)
        self.secret = server.secret
        self.endpoint = f"{'https' if server.authority else 'http'}://127.0.0.1:{server.port}"
        self.options = {
            "table_root": f"s3://{self.name}/tables",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": "us-east-1",
        }
        self.credentials = {
            "AWS_ACCESS_KEY_ID": server.user,
            "AWS_SECRET_ACCESS_KEY": server.secret,
        }
        self.client = Minio(
            f"127.0.0.1:{server.port}",
            access_key=server.user,
            secret_key=server.secret,
            secure=bool(server.authority),
            http_client=urllib3.PoolManager(ca_certs=server.authority),
        )
        self.client.make_bucket(self.name)
        for name, content in THEIRS.items():
            self.client.put_object(self.name, name, io.BytesIO(content), len(content))

    def temporary_credentials(self):
        """From MinIO's own token service. The keys are refused without their session token."""
        keys = AssumeRoleProvider(
            sts_endpoint=self.endpoint,
            access_key=self.credentials["AWS_ACCESS_KEY_ID"],
            secret_key=self.secret,
        ).retrieve()
        return {
            "AWS_ACCESS_KEY_ID": keys.access_key,
            "AWS_SECRET_ACCESS_KEY": keys.secret_key,
            "AWS_SESSION_TOKEN": keys.session_token,
        }

    def open_to_anyone(self):
        """For a client that does not sign."""
        rule = {"Effect": "Allow", "Principal": "*", "Action": "s3:*"}
        rule["Resource"] = [f"arn:aws:s3:::{self.name}", f"arn:aws:s3:::{self.name}/*"]
        policy = {"Version": "2012-10-17", "Statement": [rule]}
        self.client.set_bucket_policy(self.name, json.dumps(policy))
        return self

    def names(self):
        return {item.object_name for item in self.client.list_objects(self.name, recursive=True)}


class GcsBucket(S3Bucket):
    """MinIO again, since GCS's XML API is S3's but for signatures and conditional writes."""

    backend = "gcs"

    def __init__(self, server, folder):
        super().__init__(server)
        self.open_to_anyone()
        account = {"gcs_base_url": self.endpoint, "disable_oauth": True}
        account |= {"client_email": "", "private_key": "", "private_key_id": self.secret}
        (folder / "account.json").write_text(json.dumps(account, indent=2))
        self.options = {"table_root": f"gs://{self.name}/tables"}
        self.credentials = {"GOOGLE_SERVICE_ACCOUNT": folder / "account.json"}


class AzureBucket(Bucket):
    backend = "azure"

    def __init__(self, server):
        name = "b" + secrets.token_hex(6)
        self.secret = server.secret
        endpoint = f"http://127.0.0.1:{server.port}/{server.user}"
        self.options = {
            "table_root": f"az://{name}/tables",
            "AZURE_STORAGE_ENDPOINT": endpoint,
            "AZURE_STORAGE_ACCOUNT_NAME": server.user,
        }
        self.credentials = {"AZURE_STORAGE_ACCOUNT_KEY": server.secret}
        key = {"account_name": server.user, "account_key": server.secret}
        self.client = ContainerClient(endpoint, name, credential=key)
        self.client.create_container()
        for blob, content in THEIRS.items():
            self.client.upload_blob(blob, content)

    def as_emulator(self):
        """Azurite can't list from an offset, and delta-rs works around that only if it is told."""
        endpoint = self.options.pop("AZURE_STORAGE_ENDPOINT")
        self.options["AZURE_STORAGE_USE_EMULATOR"] = "true"
        self.options["AZURITE_BLOB_STORAGE_URL"] = endpoint.rpartition("/")[0]
        return self

    def names(self):
        return set(self.client.list_blob_names())
