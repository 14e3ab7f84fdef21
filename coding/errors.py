"""The one error that is meant for users."""


class Refusal(Exception):
    """A request that cannot be carried out. Nothing has changed, and the message says why.

    Pages show the message, commands print it and exit non-zero, the API answers 400 with it,
    and a job fails with it. It must never quote a narrative or a key.
    """
