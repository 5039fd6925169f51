from django.urls import include, path

from annotations.pages import checks, designing, feedback, raters, rounds, rubrics

RATER_ACTIONS = ("name", "release", "relink", "exclude", "reinstate", "erase", "remove")

of_a_round = [
    path("", rounds.detail, name="detail"),
    path("edit/", designing.edit, name="edit"),
    path("outlook/", designing.outlook, name="outlook"),
    path("preview/", designing.preview, name="preview"),
    path("rubric/", rubrics.reword, name="reword"),
    path("setup/", rounds.setup, name="setup"),
    path("setup/briefing/", rounds.briefing, name="briefing"),
    path("setup/extend/", rounds.extend, name="extend"),
    path("launch/", rounds.launch, name="launch"),
    path("rate/", rounds.rate, name="rate"),
    path("clone/", rounds.clone, name="clone"),
    path("delete/", rounds.delete, name="delete"),
    *(path(f"{name}/", rounds.step, {"name": name}, name=name) for name in rounds.STEPS),
    path("raters/", raters.rater_list, name="raters"),
    path("raters/shortfall/", raters.shortfall_notice, name="shortfall"),
    path("raters/add/", raters.add, name="add_raters"),
    path("raters/open-link/", raters.open_link, name="open_link"),
    path("raters/links.csv", raters.links_csv, name="links_csv"),
    path("raters/prolific.csv", raters.prolific_csv, name="prolific_csv"),
    path("raters/<int:rater_id>/", raters.rater_page, name="rater"),
    *(
        path(f"raters/<int:rater_id>/{name}/", raters.act, {"action": name}, name=f"rater_{name}")
        for name in RATER_ACTIONS
    ),
    path("checks/", checks.check_list, name="checks"),
    path("checks/new/", checks.edit, name="new_check"),
    path("checks/<int:check_id>/", checks.edit, name="check"),
    path("checks/<int:check_id>/delete/", checks.delete, name="delete_check"),
    path("feedback/", feedback.feedback, name="feedback"),
    path("feedback/<int:task_id>/", feedback.remark, name="remark"),
]

app_name = "annotations"
urlpatterns = [
    path("rounds/", rounds.round_list, name="list"),
    path("rounds/new/", designing.create, name="create"),
    path("rounds/new/measure/", designing.measure, name="measure"),
    path("rounds/new/estimate/", designing.estimate, name="estimate"),
    path("rounds/rubrics/", rubrics.rubric_list, name="rubrics"),
    path("rounds/rubrics/new/", rubrics.create, name="new_rubric"),
    path("rounds/rubrics/<int:rubric_id>/", rubrics.edit, name="rubric"),
    path("rounds/rubrics/<int:rubric_id>/delete/", rubrics.delete, name="delete_rubric"),
    path("rounds/<int:round_id>/", include(of_a_round)),
]
