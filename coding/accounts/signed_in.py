"""Who sent a request. Django's own two look-ups take a tenth of a coder's submission to build."""

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from coding.bulk import read_rows, read_where


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, object]:
        for session in read_where(Session, "session_key = %s", self.session_key):
            if session.expire_date > timezone.now():
                return self.decode(session.session_data)
        self._session_key = None  # A key that is not ours must never be adopted.
        return {}


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(filter(self.user_can_authenticate, read_rows(User, "id", [user_id])), None)
