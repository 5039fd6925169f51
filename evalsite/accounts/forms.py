from django import forms
from django.contrib.auth.forms import UserCreationForm

from evalsite.accounts.models import Project, Role, User


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name", "description"]
        widgets = {"description": forms.Textarea(attrs={"rows": 3})}
        help_texts = {"description": "Optional."}


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int, initial=Role.RESEARCHER)


class InvitationForm(RoleForm):
    email = forms.EmailField(
        required=False, max_length=254, help_text="Optional. You also get a link to pass on."
    )


class NewUserForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "", "email": "Optional, for a forgotten password."}


class EmailForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["email"]
        help_texts = {"email": "Used only to send you a link if you forget your password."}


class ForgottenForm(forms.Form):
    email = forms.EmailField(label="Your account's email address")


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as the release job.")
