"""How a lower layer tells a higher one. A change is told inside its transaction."""

from django.dispatch import Signal

# study, narratives: new `Narrative` objects, not yet saved. A receiver may set their status.
narratives_needed = Signal()
# study, narrative_ids: their status or staleness has changed.
narratives_changed = Signal()
# study, pairs: the `Pair` objects whose status or label has changed.
labels_changed = Signal()
# study: a command, a job or an export is about to read it. Finish any accepted import first.
reading_begins = Signal()
