from django.urls import include, path

import doubleread.api.endpoints  # noqa: F401
from doubleread.api import pages
from doubleread.api.endpoint import url_patterns

urlpatterns = [
    path("tokens/", pages.tokens_page, name="tokens"),
    path("tokens/<int:token_id>/revoke/", pages.revoke, name="revoke_token"),
    path("api/docs/", pages.docs_page, name="api_docs"),
    path("api/docs/openapi.json", pages.schema_file, name="api_schema"),
    path("api/v1/", include(url_patterns())),
]
