"""How a lower layer tells a higher one. Each is sent inside the change's transaction."""

from django.dispatch import Signal

# study, narratives: new `Narrative` objects, not yet saved. A receiver may set their status.
narratives_needed = Signal()
# study, narrative_ids: their status or staleness has changed.
narratives_changed = Signal()
# study, pairs: the `Pair` objects whose status or label has changed.
labels_changed = Signal()
