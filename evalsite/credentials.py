from django.http import HttpRequest


def bearer_token(request: HttpRequest) -> str:
    """Empty for any other scheme, such as the password that a proxy asks browsers for."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""
