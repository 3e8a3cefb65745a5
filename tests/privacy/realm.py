"""What the tests' Keycloak holds."""

SECRET, PASSWORD = "the-clients-secret", "a-password"


def _client(name, audience):
    groups = {"claim.name": "groups", "full.path": "false", "id.token.claim": "true", "access.token.claim": "true"}
    audiences = {"included.custom.audience": audience, "access.token.claim": "true"}
    return {
        "clientId": name,
        "secret": SECRET,
        "redirectUris": ["*"],
        "directAccessGrantsEnabled": True,
        "serviceAccountsEnabled": True,
        "protocolMappers": [
            {"name": kind, "protocol": "openid-connect", "protocolMapper": f"oidc-{kind}-mapper", "config": config}
            for kind, config in (("group-membership", groups), ("audience", audiences))
        ],
    }


def _user(name, *groups):
    profile = {"firstName": name, "lastName": name, "email": f"{name}@example.org"}
    credentials = [{"type": "password", "value": PASSWORD}]
    return {"username": name, "enabled": True, "groups": groups, "credentials": credentials, **profile}


REALM = {
    "realm": "hospital",
    "enabled": True,
    "revokeRefreshToken": True,
    "groups": [{"name": "oncology"}],
    "clients": [_client("chartline", "chartline"), _client("payroll", "payroll"), _client("worker", "kafka")],
    "users": [_user("ana", "oncology"), _user("bo")],
}
