from uuid import uuid4

from django.db import models
from django.urls import reverse

from evalsite.accounts.models import Project
from evalsite.accounts.projects import project_folder
from evalsite.jobs.models import Job


def _path(owner: "ImportedFile | RatingsUpload", _name: str) -> str:
    return f"{project_folder(owner.project_id)}/ratings/{uuid4().hex}"


class ImportedFile(models.Model):
    """Ratings collected elsewhere, stored by `stats.exports.parts`. It never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="imported_files")
    title = models.TextField()
    parts = models.FileField(upload_to=_path)
    ratings = models.PositiveIntegerField()
    simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("stats:import", args=[self.project_id, self.pk])


class RatingsUpload(models.Model):
    """A file whose columns wait to be confirmed. Once imported, only `result` is left of it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="ratings_uploads")
    name = models.TextField()
    title = models.TextField(blank=True)
    file = models.FileField(upload_to=_path)
    options = models.JSONField(default=dict)
    preview = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    result = models.OneToOneField(ImportedFile, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("stats:import_confirm", args=[self.project_id, self.pk])
