"""A laptop's study moves to servers that share no disk, behind a TLS proxy, and back."""

import re
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest
import requests

from bots.actions.bots import add_retrieval_bot
from bots.actions.corpora import add_corpus
from bots.actions.prompt_sets import draw_prompts
from evalsite.accounts.models import Project
from tests.evalsite.data import lab
from tests.needs import free_port, program
from tests.processes import ROOT, Machine, wait_until
from tests.services.servers import Server, listening, shared_settings
from tests.studies import open_round

SUMMARY = "tests.evalsite.data.lab:summary"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    upstream evalsite {{ server 127.0.0.1:{web[0]}; server 127.0.0.1:{web[1]}; }}
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate tls.crt; ssl_certificate_key tls.key;
        {location}
    }}
}}
"""


def fill_the_laptop():
    project = Project.objects.get(pk=lab.fill())
    corpus = add_corpus(project)
    return {
        "path": project.get_absolute_url(),
        "bot": add_retrieval_bot(corpus, "Finder").pk,
        "prompts": draw_prompts(corpus, size=10).pk,
        "raters": [rater.get_absolute_url() for rater in open_round(project).raters.all()],
        "summary": lab.summary(),
    }


def tls_proxy(folder, port, web):
    """nginx, with the very lines that the documentation gives."""
    folder.mkdir()
    certify = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    certify += ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    certify += ["-keyout", "tls.key", "-out", "tls.crt"]
    subprocess.run(certify, cwd=folder, check=True, capture_output=True)
    documented = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)
    location = documented[1].replace("127.0.0.1:8000", "evalsite")
    (folder / "nginx.conf").write_text(NGINX.format(port=port, web=web, location=location))
    nginx = program("nginx", also_in=["/usr/sbin"])
    return Server([nginx, "-p", folder, "-c", "nginx.conf"], port)


class Browser(requests.Session):
    def __init__(self, site):
        super().__init__()
        self.site, self.verify, self.trust_env = site, str(site.certificate), False

    def open(self, path):
        return self.get(urljoin(self.site.url, path))

    def send_form(self, path, fields, files=None, origin=None):
        fields = {"csrfmiddlewaretoken": self.cookies["evalsite_csrf"], **fields}
        headers = {"Origin": origin or self.site.url}
        return self.post(urljoin(self.site.url, path), fields, files=files, headers=headers)


@pytest.fixture(scope="module")
def site(postgresql, redis, object_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("machines")
    port, chat_port, web = free_port(), free_port(), [free_port(), free_port()]
    proxy = tls_proxy(folder / "proxy", port, web)
    settings = shared_settings(postgresql, redis, object_store, "lab") | {
        "EVALSITE_URL": f"https://localhost:{port}",
        "EVALSITE_CHAT_URL": f"http://127.0.0.1:{chat_port}",
    }
    laptop, admin = Machine(folder / "laptop"), Machine(folder / "admin", **settings)
    laptop.run("migrate")
    study = laptop.call("tests.services.test_several_machines:fill_the_laptop")
    laptop.run("backup", folder / "laptop.zip")
    admin.run("restore", folder / "laptop.zip")
    arrived = admin.call(SUMMARY)

    commands = [("web", f"--port={each}", "--processes=1") for each in web]
    commands += [("worker", "--queue=default"), ("worker", "--queue=gpu")]
    commands += [("chat", f"--port={chat_port}")]
    with ExitStack() as stack:
        for number, command in enumerate(commands):
            stack.enter_context(Machine(folder / f"server-{number}", **settings)).start(*command)
        stack.enter_context(proxy)
        wait_until(lambda: all(map(listening, [*web, chat_port])))
        yield SimpleNamespace(
            **study,
            arrived=arrived,
            admin=admin,
            settings=settings,
            folder=folder,
            web=web,
            url=settings["EVALSITE_URL"],
            certificate=folder / "proxy/tls.crt",
        )


@pytest.fixture(scope="module")
def researcher(site):
    browser = Browser(site)
    browser.open(site.admin.run("sign-in").stdout.strip())
    return browser


def test_the_laptops_study_arrives_unchanged(site):
    assert site.arrived == site.summary


def test_links_and_csrf_work_behind_the_proxy(site, researcher):
    invite = f"{site.path}team/invite/"
    assert f"{site.url}/invitation/" in researcher.send_form(invite, {"role": 1}).text
    assert (
        researcher.send_form(invite, {"role": 1}, origin="https://example.org").status_code == 403
    )
    assert all(cookie.secure for cookie in researcher.cookies)
    assert researcher.open("/static/site.css").ok

    plain = f"http://127.0.0.1:{site.web[0]}"
    assert requests.get(f"{plain}/health/").json() == {"status": "ok"}
    moved = requests.get(f"{plain}/sign-in/", allow_redirects=False)
    assert moved.headers["Location"] == f"{site.url}/sign-in/"
    site.admin.python(ROOT / "manage.py", "check", "--deploy", "--fail-level=WARNING")


def test_workers_and_chat_use_files_that_they_never_had_on_disk(site, researcher):
    decoding = {"strategy": "greedy", "beam_width": 1, "temperature": 1, "top_p": 1, "samples": 1}
    choice = {"bots": site.bot, "prompt_set": site.prompts, "seed": 0}
    researcher.send_form(f"{site.path}prompts/generate/", decoding | choice)
    rows = "".join(f"Question {number}?,{'word ' * 500}\n" for number in range(1000))
    upload = {"files": ("large.csv", f"prompt,Wordy\n{rows}")}
    researcher.send_form(f"{site.path}prompts/upload/", {}, upload)

    def states():
        return re.findall(r'class="badge (\w+)"', researcher.open(f"{site.path}jobs/").text)

    wait_until(lambda: not {"queued", "running"} & set(states()), seconds=300)
    assert states() == ["done", "done"]
    assert "Wordy" in researcher.open(f"{site.path}bots/").text

    token = re.search(r"evs_[\w-]+", researcher.send_form("/account/tokens/", {"name": "t"}).text)
    chat = {"model": "Finder", "messages": [{"role": "user", "content": "Hello"}]}
    bearer = {"Authorization": f"Bearer {token[0]}"}
    reply = researcher.post(f"{site.url}{site.path}v1/chat/completions", json=chat, headers=bearer)
    assert reply.json()["choices"][0]["message"]["content"]
    assert [path for path in site.folder.glob("server-*/**/*") if path.is_file()] == []
    assert "PROBLEM" not in site.admin.run("doctor").stdout


def test_ratings_made_on_the_servers_go_back_to_a_laptop(site, tmp_path):
    for link in site.raters:
        browser = Browser(site)
        browser.open(link)
        page = browser.send_form(link, {"consent": "on"}).text
        while form := re.search(r'<form id="answers"[^>]* action="([^"]+)"', page):
            questions = re.findall(r'name="(q\d+-\d+)" value="1"', page)
            page = browser.send_form(form[1], dict.fromkeys(questions, 2)).text
    on_the_servers = site.admin.call(SUMMARY)
    assert len(on_the_servers["rows"]["Task"]) == len(site.summary["rows"]["Task"]) + 15

    site.admin.run("backup", tmp_path / "servers.zip")
    laptop = Machine(tmp_path / "laptop")
    laptop.run("restore", tmp_path / "servers.zip")
    assert laptop.call(SUMMARY) == on_the_servers


@pytest.mark.parametrize(
    ("command", "forgotten"), [("chat", "EVALSITE_SECRET_KEY"), ("worker", "EVALSITE_STORAGE_URL")]
)
def test_a_machine_that_is_set_up_differently_is_refused(site, tmp_path, command, forgotten):
    assert forgotten in Machine(tmp_path, **site.settings | {forgotten: ""}).refusal(command)


def test_the_doctor_names_what_is_down_and_no_password(tmp_path):
    dead = f"user:hunter2@127.0.0.1:{free_port()}"
    settings = {"DATABASE_URL": f"postgres://{dead}/x", "CELERY_BROKER_URL": f"redis://{dead}"}
    done = Machine(tmp_path, **settings).run("doctor", check=False)
    assert done.returncode == 1
    assert re.findall(r"(\w+) +PROBLEM", done.stdout) == ["database", "broker", "workers"]
    assert "hunter2" not in done.stdout + done.stderr
