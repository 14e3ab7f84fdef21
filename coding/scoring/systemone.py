"""The `systemone` scorer's protocol: all questions in one call, through typesafe-sdk."""

import logging
from collections.abc import Mapping
from typing import Any

import httpx2
import typesafe_sdk as sdk
from pydantic import RootModel

from coding.scoring import wire
from coding.scoring.answers import Questions, as_asked, read_answers
from coding.scoring.endpoints import Endpoint

# Its debug log prints the narratives. A filter, unlike a level, outlasts any logging set-up.
logging.getLogger("typesafe_sdk").addFilter(lambda record: False)

# The SDK's own response type would drop the token counts of a paid but malformed answer.
AnyJSON = RootModel[Any]


class SystemOne:
    token_keys = ("input_tokens", "output_tokens")

    def __init__(self, endpoint: Endpoint, questions: Questions, http: httpx2.Client) -> None:
        self.questions: Any = as_asked(questions)
        self.client = sdk.TypeSafeClient(
            api_key=endpoint.key(),
            base_url=endpoint.address,
            model=endpoint.model,
            retry=sdk.RetryPolicy(max_retries=0),
            http_client=http,
            compression=False,  # A compatible server need not read zstd.
        )

    def ask(self, text: str) -> Any:
        try:
            return self.client.system_one(text, self.questions, response_model=AnyJSON).root
        except sdk.TypeSafeAPIResponseValidationError:
            return None
        except sdk.TypeSafeAPIError as error:
            raise wire.Trouble(error.status, wire.retry_after(error.headers)) from None
        except sdk.TypeSafeAPITimeoutError:
            raise wire.Trouble(wire.TIMED_OUT) from None
        except sdk.TypeSafeAPIConnectionError:
            raise wire.Trouble(wire.UNREACHABLE) from None

    def read(self, body: Mapping[str, Any]) -> dict[str, float]:
        return read_answers(body.get("answers"), self.questions)
