from django.contrib.auth.hashers import Argon2PasswordHasher


class Hasher(Argon2PasswordHasher):
    """Argon2id with OWASP's parameters. Django's own take 100 MB for each sign-in under way."""

    memory_cost = 19 * 1024  # KiB
    time_cost = 2
    parallelism = 1
