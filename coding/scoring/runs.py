"""Starting, pausing and resuming a run. In the foreground, call `work.finish` afterwards."""

from django.contrib.auth.models import User
from django.db import transaction

from coding.errors import Refusal
from coding.events import log_event
from coding.models.corpus import Run
from coding.models.scoring import Call, Scoring
from coding.models.studies import Study
from coding.scoring.endpoints import Endpoint, destination
from coding.scoring.recipes import Recipe
from coding.scoring.work import State, begin


@transaction.atomic
def start_run(
    *,
    study: Study,
    name: str,
    recipe: Recipe,
    actor: User | None,
    endpoint: str | Endpoint | None = None,
    confirmed: bool = False,
    cap: float | None = None,
    pilot: bool = False,
    background: bool = True,
) -> Scoring:
    """A remote scorer needs an endpoint, and the analyst's word that text may go there."""
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise Refusal("A run needs a name of up to 100 characters.")
    study.lock()
    if any(model.objects.filter(study=study, name=name).exists() for model in (Run, Scoring)):
        raise Refusal(f"There is already a run “{name}”. Choose another name.")
    fields = recipe.fields(study, name) | destination(recipe.scorer, endpoint, cap)
    scoring = Scoring(study=study, name=name, **fields)
    detail = f"{name}: {recipe.scorer}"
    if not scoring.endpoint:
        scoring.model_id = recipe.scorer
    elif confirmed:
        scoring.piloting = pilot
        detail += f", sending redacted text to {scoring.endpoint['url']}"
    else:
        raise Refusal(f"Confirm that redacted narratives may go to {scoring.endpoint['url']}.")
    scoring.save()
    log_event(study, actor, "started a run", detail)
    begin(scoring, background=background)
    return scoring


@transaction.atomic
def resume_run(
    *,
    scoring: Scoring,
    actor: User | None,
    cap: float | None = None,
    endpoint: Endpoint | None = None,
    retry_failures: bool = False,
    pilot: bool | None = None,
    background: bool = True,
) -> None:
    """Go on after a pilot, pause, stop or crash, or score what has been added or amended since.

    The cap and the endpoint stay as they are unless given, and an unfinished pilot stays one.
    """
    scoring.study.lock()
    scoring.refresh_from_db()
    if scoring.endpoint:
        where = endpoint or scoring.endpoint_name or Endpoint(**scoring.endpoint)
        fields = destination(scoring.scorer, where, scoring.cap if cap is None else cap)
        if not endpoint and fields["endpoint"]["url"] != scoring.endpoint["url"]:
            raise Refusal(f"The operator no longer permits {scoring.endpoint['url']}.")
        if pilot is None:
            pilot = scoring.piloting and scoring.state != State.PILOTED
        if pilot and scoring.run_id:
            raise Refusal(f"“{scoring.name}” is past its pilot.")
        if not scoring.priced:
            tokens = scoring.input_tokens, scoring.output_tokens
            scoring.row.update(spent=Endpoint(**fields["endpoint"]).cost(*tokens))
        scoring.row.update(**fields, piloting=pilot)
        if fields["endpoint"] != scoring.endpoint:
            scoring.row.update(dearest=0)
    if retry_failures:
        Call.objects.filter(scoring=scoring, unresolved=True).update(unresolved=False)
        scoring.row.update(failed=0)
    if retry_failures or not scoring.active:
        scoring.row.update(cursor=0)
    begin(scoring, background=background)
    detail = scoring.name + (f", sending redacted text to {endpoint.url}" if endpoint else "")
    detail += f", with a cap of ${scoring.cap:g}" if scoring.cap else ""
    log_event(scoring.study, actor, "resumed a run", detail)


@transaction.atomic
def pause_run(*, scoring: Scoring, actor: User | None) -> None:
    """The worker stores its calls in flight and publishes what a remote run has so far."""
    scoring.study.lock()
    scoring.refresh_from_db()
    if scoring.interrupted:
        begin(scoring, background=True, state=State.PAUSING)
    elif not scoring.row.filter(state=State.RUNNING).update(state=State.PAUSING):
        return
    log_event(scoring.study, actor, "paused a run", scoring.name)


@transaction.atomic
def discard_run(*, scoring: Scoring, actor: User | None) -> None:
    """Drop a run that has published nothing, such as one whose pilot was too dear."""
    scoring.study.lock()
    scoring.refresh_from_db()
    if scoring.run_id or scoring.for_privacy or (scoring.active and not scoring.interrupted):
        raise Refusal("Only a run that is not running and has no probabilities can be discarded.")
    log_event(scoring.study, actor, "discarded a run", f"{scoring.name}, ${scoring.spent:g} spent")
    scoring.delete()
