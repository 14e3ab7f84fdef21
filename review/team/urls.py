"""Below a study's address."""

from django.urls import path

from review.team.views import agreement, codebook, people, practice, progress, search, withheld

urlpatterns = [
    path("", progress.overview, name="progress"),
    path("batches/<int:batch_id>/priority/", progress.priority, name="priority"),
    path("withheld/", withheld.queue, name="withheld"),
    path("withheld/<int:narrative_id>/", withheld.decide, name="withheld_narrative"),
    path("narratives/", search.narratives, name="search"),
    path("narratives/<int:narrative_id>/", search.narrative, name="narrative"),
    path("narratives/<int:narrative_id>/withhold/", withheld.withhold, name="withhold"),
    path("rulings/", search.rulings, name="past_rulings"),
    path("rulings/<int:pair_id>/reopen/", search.reopen, name="reopen"),
    path("notes/", search.notes, name="notes"),
    path("activity/", search.activity, name="activity"),
    path("team/", people.team, name="team"),
    path("team/<int:member_id>/", people.person, name="member"),
    path("team/agreement/", agreement.overview, name="agreement"),
    path("team/agreement/<int:question_id>/", agreement.question, name="question_agreement"),
    path("team/practice/", practice.exercises, name="exercises"),
    path("team/practice/new/", practice.exercise, name="new_exercise"),
    path("team/practice/<int:exercise_id>/", practice.exercise, name="exercise"),
    path("code/practice/", practice.practise, name="practice"),
    path("code/practice/<int:number>/", practice.lesson, name="lesson"),
    path("codebook/", codebook.questions, name="codebook"),
    path("codebook/new/", codebook.edit, name="new_question"),
    path("codebook/questions/<int:question_id>/", codebook.edit, name="question"),
    path("codebook/questions/<int:question_id>/move/", codebook.move, name="move_question"),
    path("codebook/versions/", codebook.versions, name="codebook_versions"),
    path("codebook/versions/<int:number>/", codebook.version, name="codebook_version"),
    path("codebook/versions/<int:number>/file/", codebook.download, name="codebook_file"),
]
