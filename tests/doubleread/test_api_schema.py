import os

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import Phase, given, settings, strategies
from schemathesis import GenerationMode, checks

from doubleread.api.schema import openapi
from doubleread.api.tokens import create_token
from tests.api import furnish
from tests.cast import join

EXAMPLES = int(os.environ.get("API_EXAMPLES", "4"))
CHECKS = ["not_a_server_error", "status_code_conformance", "response_schema_conformance"]


def test_the_schema_is_valid_and_leaves_nothing_to_guesswork():
    validate_schema(openapi())
    assert not GENERATOR_STATS


@pytest.fixture
def application(db):
    """The test's transaction has to outlive each request."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(application):
    cast, parts = furnish()
    token = create_token(user=join(cast.study, "analyst", "supervisor").user, name="test")
    schema = schemathesis.openapi.from_dict(openapi())
    schema.app = application
    checks.load_all_checks()
    statuses = set()

    for operation in (result.ok() for result in schema.get_all_operations()):
        takes_input = operation.body or operation.query

        @settings(max_examples=EXAMPLES if takes_input else 2, phases=[Phase.generate])
        @given(
            strategies.one_of(operation.as_strategy(generation_mode=m) for m in GenerationMode),
            strategies.integers(0, 5),
        )
        def survives(case, stray):
            # Made-up ids would only ever reach the 404.
            for name in case.path_parameters or ():
                if stray < 5 or name == "slug":
                    case.path_parameters[name] = parts[name]
            with transaction.atomic():
                response = case.call(headers={"Authorization": f"Bearer {token}"})
                transaction.set_rollback(True)
            statuses.add(response.status_code)
            case.validate_response(response, checks=checks.CHECKS.get_by_names(CHECKS))

        survives()
    assert {200, 201, 202, 204, 400} <= statuses
