"""How imports and erasures reach the layers above."""

from django.dispatch import Signal

# study: its data has changed, and that is committed. A receiver returns sentences for the user.
data_changed = Signal()
# study, narrative_ids: remove all that people said of these. Sent inside the transaction.
narratives_erased = Signal()
