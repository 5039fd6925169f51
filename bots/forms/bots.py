"""Retrieval bots, endpoint bots and the hosts that those may call."""

from dataclasses import fields

from django import forms

from bots.backends.connection import MAX_CONCURRENCY, MAX_TIMEOUT, Endpoint
from bots.forms.fields import ProjectForm, name_field
from bots.models import Bot, Corpus
from evalsite.accounts.access import ProjectRequest


class RetrievalForm(ProjectForm):
    corpus = forms.ModelChoiceField(Corpus.objects.all(), empty_label=None)
    name = name_field("By default, after the corpus.")


class EndpointForm(forms.Form):
    address = forms.CharField(
        max_length=2000,
        help_text="Such as https://api.openai.com/v1, or http://localhost:11434/v1 for Ollama.",
    )
    allow_host = forms.BooleanField(
        label="Allow every project on this site to call this host",
        required=False,
        help_text="Only site administrators have this choice.",
    )
    model = forms.CharField(max_length=200, help_text="Its name on that server.")
    key = forms.CharField(
        label="API key",
        max_length=4000,
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="If the server needs one. It is stored encrypted, and never shown again.",
    )
    forget_key = forms.BooleanField(label="Remove the stored key", required=False)
    system_prompt = forms.CharField(
        max_length=50_000, required=False, widget=forms.Textarea(attrs={"rows": 3})
    )
    name = name_field("By default, the model's.")
    concurrency = forms.IntegerField(
        label="Requests at once",
        min_value=1,
        max_value=MAX_CONCURRENCY,
        initial=Endpoint.concurrency,
    )
    timeout = forms.IntegerField(
        label="Seconds per reply", min_value=1, max_value=MAX_TIMEOUT, initial=Endpoint.timeout
    )

    def __init__(self, request: ProjectRequest, bot: Bot | None) -> None:
        super().__init__(request.POST or None, initial=bot.config if bot else None)
        if not request.user.is_superuser:
            del self.fields["allow_host"]
        if bot:
            del self.fields["name"]
        if bot and bot.sealed_key:
            self.fields["key"].help_text = "Empty keeps the stored key, unless the address changes."
        else:
            del self.fields["forget_key"]

    def endpoint(self) -> Endpoint:
        values = {field.name: self.cleaned_data[field.name] for field in fields(Endpoint)}
        return Endpoint(**values | {"system_prompt": values["system_prompt"].replace("\r\n", "\n")})


class HostForm(forms.Form):
    address = forms.CharField(
        label="Host",
        max_length=2000,
        help_text="Such as api.openai.com (HTTPS), localhost:11434, or a whole address.",
    )
