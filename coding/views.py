"""The list of a person's studies, a study's settings, and the page of a job."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRedirect

from coding.access import for_roles, may_create_studies, refusals_on
from coding.jobs import cancel_job
from coding.models.jobs import Job
from coding.models.studies import Member, Study
from coding.studies import change_settings


def home(request: HttpRequest) -> HttpResponse:
    memberships = Member.objects.filter(user=request.user.pk).exclude(status=Member.Status.REMOVED)
    members = list(memberships.select_related("study").order_by("study__title"))
    if len(members) == 1 and members[0].is_coder:
        return redirect("code", members[0].study.slug)
    leads = any(not member.is_coder for member in members)
    context = {"members": members, "leads": leads, "may_create": may_create_studies(request.user)}
    return render(request, "home.html", context)


class SettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    """It posts back what it showed, so that a page left open does not undo others' changes."""

    redaction_patterns = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Regular expressions, one a line, for identifiers that your reports use.",
    )

    class Meta:
        model = Study
        fields = [
            "title",
            "threshold",
            "coders_per_pair",
            "shared_block_size",
            "minimum_questions",
            "ask_every_question",
            "gates_open_details",
            "seconds_per_narrative",
            "seconds_per_judgment",
        ]
        labels = {"gates_open_details": "A coder’s yes opens detail questions"}
        help_texts = {
            "threshold": "A probability above this is a flag.",
            "coders_per_pair": "Two or three.",
            "shared_block_size": "Narratives of the first batch that every coder reads first.",
            "minimum_questions": "Random fillers bring each narrative up to this many. They hide "
            "which question was flagged, but not that a short list probably holds a flag.",
            "ask_every_question": "Gives coders no hint at all, and costs more hours.",
            "seconds_per_narrative": "Reading time, used to plan hours.",
            "seconds_per_judgment": "Time for each question, used to plan hours.",
        }

    def __init__(self, data: Any, study: Study) -> None:
        initial = forms.model_to_dict(study, self.Meta.fields)
        initial["redaction_patterns"] = "\n".join(study.redaction_patterns)
        super().__init__(data, initial=initial)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def clean_redaction_patterns(self) -> list[str]:
        return [line for line in self.cleaned_data["redaction_patterns"].splitlines() if line]


@for_roles("supervisor", "analyst")
def study_settings(request: HttpRequest, member: Member) -> HttpResponse:
    form = SettingsForm(request.POST or None, member.study)
    if form.is_valid():
        edited = {name: form.cleaned_data[name] for name in form.changed_data}
        with refusals_on(form):
            change_settings(study=member.study, actor=member.user, **edited)
            messages.success(request, "Settings saved.")
            return redirect("settings", member.study.slug)
    return render(request, "settings.html", {"form": form})


@for_roles("analyst")
def job_page(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, study=member.study, pk=job_id)
    if request.method == "POST":
        cancel_job(job=job)
        return redirect("job", member.study.slug, job.pk)
    polled = "HX-Request" in request.headers
    if job.state == Job.State.DONE and (url := job.result.get("url")):
        if job.message:
            messages.success(request, job.message)
        return HttpResponseClientRedirect(url) if polled else redirect(url)
    return render(request, "job_state.html" if polled else "job.html", {"job": job})
