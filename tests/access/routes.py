"""Who may use each route. A new route fails the walk until it is entered here."""

from dataclasses import dataclass

from django.urls import get_resolver

ANYONE, MEMBER_OF_SITE, VIEWER, RESEARCHER, OWNER, ADMINISTRATOR = (
    "anyone",
    "signed in",
    "viewer",
    "researcher",
    "owner",
    "administrator",
)
HOLDER = "whoever holds the secret in its address"
SELF = "the user whose it is"
ANY_RESEARCHER = "a researcher in any project"

_RESULTS = " ".join(
    f"stats:{source}{page}"
    for source in ("round", "import")
    for page in [
        "",
        "_poll",
        "_verdict",
        "_responses",
        "_metrics",
        "_methods",
        "_exhibit",
        "_export",
    ]
)
# By who may read, and who may do anything else.
_RULES = {
    (ANYONE, ANYONE): """health api-schema api-docs api-unknown accounts:sign_in accounts:sign_out
        accounts:forgotten""",
    (HOLDER, HOLDER): """rating:work rating:task rating:skip rating:say rating:withdraw rating:join
        accounts:sign_in_link accounts:reset accounts:invitation""",
    (MEMBER_OF_SITE, MEMBER_OF_SITE): """home accounts:account accounts:tokens accounts:projects
        api-projects-list api-workers-list api-tokens-list""",
    (SELF, SELF): "accounts:revoke_token api-tokens-detail",
    (ADMINISTRATOR, ADMINISTRATOR): """accounts:people accounts:reset_link accounts:set_active
        api-hosts-detail""",
    (ANY_RESEARCHER, ADMINISTRATOR): "api-hosts-list",
    (RESEARCHER, ADMINISTRATOR): "bots:hosts",
    (OWNER, OWNER): """accounts:settings accounts:delete_project accounts:invite
        accounts:withdraw_invitation accounts:set_role accounts:remove_member
        api-members-detail api-invitations-list api-invitations-detail""",
    (VIEWER, OWNER): "api-projects-detail",
    (VIEWER, VIEWER): f"""accounts:team accounts:leave api-projects-leave jobs:list jobs:progress
        bots:corpora bots:corpus bots:prompt_sets bots:prompt_set bots:prompt_set_download
        bots:response_set bots:list bots:detail bots:outcome training:curve
        annotations:list annotations:rubrics annotations:detail annotations:outlook
        annotations:preview annotations:setup annotations:raters annotations:feedback
        annotations:shortfall
        annotations:remark stats:overview stats:comparison stats:reports stats:round_agreement
        stats:judge {_RESULTS}""",
    (VIEWER, RESEARCHER): """api-corpora-list api-corpora-detail api-promptsets-list
        api-promptsets-detail api-promptsets-download api-promptsets-prompts api-bots-list
        api-bots-detail api-responsesets-list api-responsesets-detail api-responsesets-failures
        api-responsesets-responses api-rubrics-list api-rounds-list api-rounds-detail
        api-rounds-outlook api-raters-list api-raters-detail api-remarks-list
        api-roundresults-export api-roundresults-report api-roundresults-responses
        api-roundresults-verdict api-imports-list api-imports-detail api-imports-export
        api-imports-report api-imports-responses api-imports-verdict api-judges-judge
        api-jobs-list api-jobs-detail api-members-list api-comparisons-compare""",
    (RESEARCHER, RESEARCHER): """accounts:audit jobs:cancel jobs:retry
        bots:corpus_packaged bots:corpus_upload bots:corpus_clean bots:corpus_preview
        bots:corpus_delete bots:upload bots:draw bots:references bots:prompt_set_delete
        bots:generate bots:response_set_delete bots:accept_failures bots:retrieval bots:endpoint
        bots:endpoint_edit bots:rename bots:delete training:create training:import training:export
        chat:page chat:say chat:answer chat:warm_up chat:models chat:model chat:completions
        annotations:create annotations:measure annotations:estimate annotations:new_rubric
        annotations:rubric annotations:delete_rubric annotations:edit annotations:reword
        annotations:briefing annotations:extend annotations:launch annotations:rate
        annotations:clone annotations:delete annotations:pause annotations:resume
        annotations:close annotations:unmask annotations:waive annotations:add_raters
        annotations:open_link annotations:links_csv annotations:prolific_csv annotations:rater
        annotations:rater_name annotations:rater_release annotations:rater_relink
        annotations:rater_exclude annotations:rater_reinstate annotations:rater_erase
        annotations:rater_remove annotations:checks annotations:new_check annotations:check
        annotations:delete_check stats:import_upload stats:import_confirm stats:import_discard
        stats:import_delete stats:promote stats:judge_start stats:judge_upload stats:judge_sheet
        stats:judge_retry stats:judge_remove
        api-audit-list api-jobs-cancel api-jobs-retry api-corpora-clean api-promptsets-draw
        api-promptsets-upload api-promptsets-references api-bots-add-endpoint
        api-bots-import-archive api-bots-retrieval api-bots-train api-bots-archive
        api-bots-change-endpoint api-bots-chat api-responsesets-accept-failures api-rubrics-detail
        api-rounds-clone api-rounds-close api-rounds-extend api-rounds-launch api-rounds-links
        api-rounds-participants api-rounds-pause api-rounds-relink api-rounds-resume
        api-rounds-unmask api-rounds-waive api-raters-erase api-raters-exclude
        api-raters-reinstate api-raters-release api-raters-relink api-checks-list api-checks-detail
        api-roundresults-metrics api-roundresults-promote api-imports-metrics api-judges-cost
        api-judges-retry api-judges-sheet api-judges-upload""",
}
RULES = {name: rule for rule, names in _RULES.items() for name in names.split()}

# What `pk` stands for in the API.
KEYS = {
    "corpora": "corpus_id",
    "promptsets": "prompt_set_id",
    "responsesets": "response_set_id",
    "bots": "bot_id",
    "rubrics": "rubric_id",
    "raters": "rater_id",
    "checks": "check_id",
    "imports": "import_id",
    "jobs": "job_id",
    "members": "membership_id",
    "invitations": "invitation_id",
    "tokens": "token_id",
    "hosts": "host_id",
}
ABOUT_AN_ENDPOINT = ("bots:endpoint_edit", "api-bots-change-endpoint")


@dataclass(frozen=True)
class Route:
    name: str
    parameters: tuple
    methods: tuple

    def key(self, parameter):
        """The lab's name for what this parameter identifies."""
        if self.name in ABOUT_AN_ENDPOINT and parameter != "project_id":
            return "endpoint_id"
        return KEYS[self.name.split("-")[1]] if parameter == "pk" else parameter


def every_route(patterns=None, namespace="", parameters=()):
    """The API's URLconf holds the pages too."""
    for each in get_resolver("evalsite.api.urls").url_patterns if patterns is None else patterns:
        own = (*parameters, *each.pattern.regex.groupindex)
        if hasattr(each, "url_patterns"):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            yield from every_route(each.url_patterns, inner, own)
        else:
            methods = getattr(each.callback, "actions", ("get", "post"))
            yield Route(f"{namespace}{each.name}", own, tuple(sorted(set(methods) - {"head"})))
