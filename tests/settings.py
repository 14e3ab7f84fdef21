"""The product's own settings, in a scratch folder and with quick password hashing."""

import atexit
import os
import secrets
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("DOUBLEREAD_")]:
    del os.environ[name]
os.environ["DOUBLEREAD_HOME"] = tempfile.mkdtemp(prefix="doubleread-test-")
atexit.register(shutil.rmtree, os.environ["DOUBLEREAD_HOME"], ignore_errors=True)
os.environ["DOUBLEREAD_SECRET_KEY"] = secrets.token_urlsafe(48)
# Playwright runs an event loop in the test's thread, which Django mistakes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from doubleread.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
