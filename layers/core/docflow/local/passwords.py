"""The local stack's secret of passwords.

It is answered within this process. No server holds it, so no other program can ask for it.
"""

import json
from collections.abc import Sequence
from typing import Any

import boto3
import botocore.session
from botocore.awsrequest import AWSResponse
from botocore.compat import HTTPHeaders

from docflow.local.template import ACCOUNT, REGION

_ARN = f"arn:aws:secretsmanager:{REGION}:{ACCOUNT}:secret:docflow-passwords"


def create_secret(passwords: Sequence[str]) -> str:
    """Have boto3's default session answer with a secret of these passwords, and return its ARN."""

    def get_secret_value(**_: Any) -> Any:
        answer = {"ARN": _ARN, "SecretString": json.dumps(list(passwords))}
        return AWSResponse("", 200, HTTPHeaders(), None), answer

    no_profile = botocore.session.Session({"profile": (None, None, None, None)})
    boto3.DEFAULT_SESSION = session = boto3.Session("local", "local", None, REGION, no_profile)
    session.events.register("before-call.secrets-manager.GetSecretValue", get_secret_value)
    return _ARN
