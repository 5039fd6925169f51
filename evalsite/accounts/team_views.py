"""A project's members, invitations and audit log."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from evalsite.accounts import mail, members
from evalsite.accounts.access import ProjectRequest, member
from evalsite.accounts.forms import InvitationForm, NewUserForm, RoleForm
from evalsite.accounts.models import INVITATION_LIFE, Invitation, Role, digest
from evalsite.accounts.sign_in import BACKEND
from evalsite.errors import UserError
from evalsite.links import public_link


def _team_page(request: ProjectRequest, **context: Any) -> HttpResponse:
    context = {
        "memberships": request.project.memberships.select_related("user").order_by("-role", "pk"),
        "invitations": request.project.invitations.open().order_by("-pk"),
        "roles": Role.choices,
        "form": InvitationForm(),
        **context,
    }
    return render(request, "accounts/team.html", context)


@member(Role.VIEWER)
def team(request: ProjectRequest) -> HttpResponse:
    return _team_page(request)


@require_POST
@never_cache
@member(Role.OWNER)
def invite(request: ProjectRequest) -> HttpResponse:
    form = InvitationForm(request.POST)
    if not form.is_valid():
        return _team_page(request, form=form)
    role, email = Role(form.cleaned_data["role"]), form.cleaned_data["email"]
    secret = members.invite(request.project, role, email, request.user)
    link = public_link(request, reverse("accounts:invitation", args=[secret]))
    subject = f"{request.user} invites you to {request.project} on evalsite"
    body = f"Join as {role.noun} within {INVITATION_LIFE.days} days:\n\n{link}\n"
    mailed = mail.send(email, subject, body)
    return _team_page(request, link=link, email=email, mailed=mailed, local=not settings.PUBLIC_URL)


@require_POST
@member(Role.OWNER)
def withdraw_invitation(request: ProjectRequest, invitation_id: int) -> HttpResponse:
    members.withdraw(get_object_or_404(request.project.invitations, pk=invitation_id), request.user)
    return redirect("accounts:team", request.project.pk)


@require_POST
@member(Role.OWNER)
def set_role(request: ProjectRequest, membership_id: int) -> HttpResponse:
    membership = get_object_or_404(request.project.memberships, pk=membership_id)
    form = RoleForm(request.POST)
    if not form.is_valid():
        raise UserError("Choose owner, researcher or viewer.")
    role = Role(form.cleaned_data["role"])
    members.set_role(membership, role, request.user)
    messages.success(request, f"{membership.user} is now {role.noun}.")
    return redirect("accounts:team", request.project.pk)


@require_POST
@member(Role.OWNER)
def remove_member(request: ProjectRequest, membership_id: int) -> HttpResponse:
    others = request.project.memberships.exclude(user=request.user)
    members.remove(get_object_or_404(others, pk=membership_id), request.user)
    return redirect("accounts:team", request.project.pk)


@require_POST
@member(Role.VIEWER)
def leave(request: ProjectRequest) -> HttpResponse:
    members.remove(request.project.memberships.get(user=request.user), request.user)
    messages.success(request, f"You have left {request.project}.")
    return redirect("accounts:projects")


@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the invitation, so a link preview in a chat does not."""
    found = Invitation.objects.open().filter(digest=digest(secret)).first()
    if found is None:
        raise PermissionDenied(members.DEAD_INVITATION)
    if request.user.is_authenticated and request.method == "POST":
        members.accept(found, request.user)
        return redirect(found.project)
    form = NewUserForm(request.POST or None, initial={"email": found.email})
    if form.is_valid():
        user = form.save(commit=False)
        members.accept(found, user)
        login(request, user, BACKEND)
        return redirect(found.project)
    context = {"invitation": found, "role": Role(found.role).noun, "form": form}
    return render(request, "accounts/invitation.html", context)


@member(Role.RESEARCHER)
def audit_log(request: ProjectRequest) -> HttpResponse:
    entries = request.project.audit_entries.order_by("-pk")
    page = Paginator(entries, 50).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"page": page})
