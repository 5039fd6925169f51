"""Where ratings come from. One dashboard serves rounds and imported files through this."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from annotations.models import Round
from stats.charts.figures import Focus
from stats.documents.protocol import Protocol
from stats.exports.bundle import with_pseudonyms
from stats.exports.parts import Parts, PartTexts
from stats.imports.stored import imported_study, open_import
from stats.models import ImportedFile
from stats.round_protocol import round_protocol
from stats.round_texts import round_texts
from stats.rounds import round_study, write_round
from stats.study import Study
from stats.texts import Texts


class Source(ABC):
    kind: str  # begins the names of its urls
    field: str  # the field of Snapshot that points to it
    record: Round | ImportedFile

    @property
    def title(self) -> str:
        return str(self.record)

    @property
    def masked(self) -> bool:
        return False

    @property
    def live(self) -> bool:
        """Whether more ratings may come."""
        return False

    @property
    def stamp(self) -> str:
        """Differs whenever a figure might, and from any other source's."""
        identity = (self.owner, self.record.created_at, self.title)
        state = (_analysis_version(), *identity, *self._state())
        return hashlib.sha256(repr(state).encode()).hexdigest()[:20]

    @property
    def owner(self) -> dict[str, Any]:
        return {f"{self.field}_id": self.record.pk}

    @abstractmethod
    def size(self) -> int:
        """About how many ratings its report costs."""

    @abstractmethod
    def study(self, *, texts: bool) -> Study:
        """Without `texts`, `Study.texts` says only which prompts a bot saw in training."""

    @abstractmethod
    def texts(self) -> Texts: ...

    @abstractmethod
    def parts(self) -> AbstractContextManager[Parts]:
        """For export: as it is now, with pseudonyms for raters, and no words while it is masked."""

    def protocol(self) -> Protocol:
        return Protocol()

    def _state(self) -> tuple[object, ...]:
        return ()

    def url(self, page: str = "", *arguments: str) -> str:
        name = f"stats:{self.kind}_{page}".rstrip("_")
        return reverse(name, args=[self.record.project_id, self.record.pk, *arguments])


@dataclass(frozen=True)
class RoundSource(Source):
    record: Round
    kind = field = "round"

    @property
    def masked(self) -> bool:
        return self.record.masked

    @property
    def live(self) -> bool:
        return self.record.status != Round.Status.CLOSED

    def size(self) -> int:
        round = self.record
        columns = 1 if round.is_paired or round.is_live else round.arms.count()
        # Prompts that wait for raters are loaded too, at a fraction of the cost.
        return round.filled * columns * len(round.rubric.criteria) + round.places

    def study(self, *, texts: bool) -> Study:
        return round_study(self.record, texts=texts)

    def texts(self) -> Texts:
        return round_texts(self.record)

    @contextmanager
    def parts(self) -> Iterator[Parts]:
        # Read straight from the database, a slow download would hold a transaction open.
        with TemporaryFile() as copy:
            write_round(copy, self.record, texts=not self.masked)
            yield Parts.read(copy)

    def protocol(self) -> Protocol:
        return round_protocol(self.record)

    def _state(self) -> tuple[object, ...]:
        return self.record.revision, self.record.status, self.record.notes


@dataclass(frozen=True)
class ImportSource(Source):
    record: ImportedFile
    kind, field = "import", "imported"

    def size(self) -> int:
        return self.record.ratings

    def study(self, *, texts: bool) -> Study:
        return imported_study(self.record, texts=texts)

    def texts(self) -> Texts:
        with open_import(self.record) as file:
            return PartTexts(Parts.read(BytesIO(file.read())))

    @contextmanager
    def parts(self) -> Iterator[Parts]:
        with open_import(self.record) as file:
            parts = Parts.read(file)
            yield replace(parts, outline=with_pseudonyms(parts.outline))


def find_source(round_id: int = 0, imported_id: int = 0) -> Source | None:
    if round := Round.objects.filter(pk=round_id).first():
        return RoundSource(round)
    imported = ImportedFile.objects.filter(pk=imported_id).first()
    return ImportSource(imported) if imported else None


def browsable(source: Source) -> tuple[Study, Texts]:
    """Paging and filtering come back to the same study, which is kept while it is current."""
    return _browsable(source, source.stamp)


@lru_cache(maxsize=1)
def _browsable(source: Source, _stamp: str) -> tuple[Study, Texts]:
    return source.study(texts=False), source.texts()


def focus_query(focus: Focus) -> str:
    return urlencode({name: value for name, value in asdict(focus).items() if value})


@cache
def _analysis_version() -> str:
    """An upgrade that changes a method must not show figures made by the old one."""
    package, digest = Path(str(files("stats"))), hashlib.sha256()
    for pattern in ("methods/*.py", "report/*.py", "round*.py", "study.py"):
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()
