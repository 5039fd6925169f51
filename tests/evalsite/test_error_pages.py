"""The shared error pages, as a rater meets them."""

import errno
import re
from unittest.mock import Mock

import pytest
from django.db import InterfaceError, connection
from django.test import Client
from django.utils import translation
from django.utils.html import strip_tags

from evalsite import limits

LINK = "/rate/private/"


def failing(error):
    def meet(client, patch):
        patch.setattr(connection, "cursor", Mock(side_effect=error))
        return client.get(f"{LINK}1/")

    return meet


def too_often(client, patch):
    patch.setattr(limits, "REQUESTS_A_MINUTE", 0)
    return client.get(LINK)


TROUBLES = {
    400: lambda client, patch: client.get(LINK, headers={"Host": "elsewhere.example"}),
    403: lambda client, patch: client.post(f"{LINK}1/"),
    404: lambda client, patch: client.get(f"{LINK}cut-short/"),
    413: lambda client, patch: client.generic("POST", LINK, CONTENT_LENGTH=str(9 << 20)),
    429: too_often,
    500: failing(KeyError()),
    503: failing(InterfaceError()),
    507: failing(OSError(errno.ENOSPC, "No space")),
}


@pytest.mark.parametrize("status", TROUBLES)
def test_an_error_page_can_be_translated_and_leads_back_to_the_tasks(db, monkeypatch, status):
    client = Client(enforce_csrf_checks=True, raise_request_exception=False)
    with monkeypatch.context() as patch:
        patch.setattr(translation._trans, "gettext", lambda words: f"«{words}»")
        page = TROUBLES[status](client, patch)
    assert page.status_code == status
    assert re.findall(r"\w+", re.sub("«.*?»", "", strip_tags(page.text))) == ["evalsite"] * 2
    assert f'href="{LINK}"' in page.text
