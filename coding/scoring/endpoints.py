"""The remote endpoints that the operator permits. No user of the pages can name another."""

import math
import os
import shlex
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, ValidationError, field_validator

from coding.errors import Refusal

PREFIX = "DOUBLEREAD_ENDPOINT_"
KEY_VARIABLES = {"systemone": "TYPESAFE_API_KEY", "chat": "OPENAI_API_KEY"}
URL_VARIABLES = {"systemone": "TYPESAFE_BASE_URL", "chat": "OPENAI_BASE_URL"}
DEFAULT_MODELS = {"systemone": "jev-latest", "chat": "default"}


class Endpoint(BaseModel):
    """Holds the name of the key's variable and never the key, so it is safe to store and show."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    scorer: Literal["systemone", "chat"]
    url: HttpUrl
    model: Annotated[str, Field(min_length=1, max_length=200)]
    key_variable: Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]*$")]
    rate: Annotated[float, Field(ge=0.01, le=10_000)] = 10
    concurrency: Annotated[int, Field(ge=1, le=256)] = 32
    timeout: Annotated[float, Field(gt=0, le=300)] = 60
    input_price: Annotated[float, Field(ge=0)] | None = None
    output_price: Annotated[float, Field(ge=0)] | None = None

    @field_validator("url")
    @classmethod
    def _holds_no_key(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password or url.query or url.fragment:
            raise ValueError("it must have no user, password or query, since it is stored")
        return url

    @property
    def address(self) -> str:
        return str(self.url).rstrip("/")

    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise Refusal(f"{self.key_variable} holds a space or a character that no key has.")
        # Local servers need no key, but both SDKs insist on one.
        return key or "none"

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        """Dollars, from prices per million tokens."""
        read, written = self.input_price or 0, self.output_price or 0
        return (read * input_tokens + written * output_tokens) / 1e6


def endpoint(source: str, /, **given: Any) -> Endpoint:
    scorer = given.get("scorer", "")
    prices = [given.get(price) is not None for price in ("input_price", "output_price")]
    if prices == [False, True] or (scorer == "chat" and prices == [True, False]):
        raise Refusal(f"{source}: give the input price and the output price, or costs are too low.")
    defaults = {"model": DEFAULT_MODELS.get(scorer), "key_variable": KEY_VARIABLES.get(scorer)}
    try:
        return Endpoint.model_validate(defaults | given)
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may be a key put in the wrong place.
        first = error.errors()[0]
        raise Refusal(f"{source}: {first['loc'][0]}: {first['msg']}.") from None


def permitted() -> dict[str, Endpoint]:
    """From variables such as `DOUBLEREAD_ENDPOINT_JEV="scorer=systemone url=https://..."`."""
    found = {}
    for variable, value in sorted(os.environ.items()):
        if variable.startswith(PREFIX) and value.strip():
            try:
                given = dict(word.split("=", 1) for word in shlex.split(value))
            except ValueError:
                raise Refusal(f"{variable} must be a list of name=value.") from None
            found[variable.removeprefix(PREFIX).lower()] = endpoint(variable, **given)
    return found


def for_operator(scorer: str, name: str | None = None, **options: Any) -> Endpoint:
    """The endpoint that a command means. There is no built-in host to fall back on."""
    given = {option: value for option, value in options.items() if value is not None}
    known = {key: found for key, found in permitted().items() if found.scorer == scorer}
    if name:
        if name.lower() not in known:
            raise Refusal(f"{PREFIX}{name.upper()} does not set a {scorer} endpoint.")
        known = {name: known[name.lower()]}
    elif "url" in given:
        known = {key: e for key, e in known.items() if e.address == given["url"].rstrip("/")}
    if len(known) > 1:
        raise Refusal(f"Choose an endpoint with --endpoint: {', '.join(known)}.")
    for found in known.values():
        given = found.model_dump() | given
    if not given.setdefault("url", os.environ.get(URL_VARIABLES[scorer])):
        raise Refusal(f"Say where the narratives may be sent: give --base-url for {scorer}.")
    return endpoint("The endpoint", **given | {"scorer": scorer})


def destination(scorer: str, endpoint: str | Endpoint | None, cap: float | None) -> dict[str, Any]:
    """The fields that say where text goes. Only a command may pass an `Endpoint` of its own."""
    if scorer not in KEY_VARIABLES:
        if endpoint or cap is not None:
            raise Refusal(f"{scorer} works offline and takes no endpoint or cap.")
        return {}
    name = endpoint if isinstance(endpoint, str) else ""
    found = endpoint if isinstance(endpoint, Endpoint) else permitted().get(name)
    if not found or found.scorer != scorer:
        raise Refusal(f"Name a {scorer} endpoint that the operator permits.")
    if cap is not None and not 0 < cap < math.inf:
        raise Refusal("A spending cap must be above 0.")
    if cap is not None and found.input_price is None:
        raise Refusal("A spending cap needs the endpoint’s price: input_price, or --input-price.")
    return {"endpoint": found.model_dump(mode="json"), "endpoint_name": name, "cap": cap}
