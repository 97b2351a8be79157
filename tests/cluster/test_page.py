"""The page in a real browser, through `belfry ui`."""

import re
import subprocess
from urllib.parse import urlsplit

import httpx2
import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from support.api import LISTER, token_of
from support.databases import PostgreSQL
from support.kube import ROOT, config_map, eventually, trigger
from support.script import call, script
from support.terminals import Terminal, behind_a_service

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = '<img src="/x" onerror="document.title=1"><a href="/y">&amp;</a></textarea><script>document.title=1</script>'
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = subprocess.check_output([ROOT / "hack" / "chromium"], text=True).strip()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def proxied():
    """The way through the service proxy needs a pod, for which most tests have no room."""
    return False


@pytest.fixture
def first_url(namespace, operator, tmp_path, proxied):
    way = {"BELFRY_SERVICE": behind_a_service(namespace, operator)} if proxied else {"BELFRY_SERVER": operator.url}
    terminal = Terminal(tmp_path / "home", namespace.name, **way)
    with terminal.start("ui", "--no-open", "-n", namespace.name) as process:
        try:
            yield process.stdout.readline().strip() or pytest.fail(process.stderr.read())
        finally:
            process.terminate()
        assert process.wait(30) == 0
        assert "Traceback" not in process.stderr.read()


@pytest.fixture
def page(browser, first_url, tmp_path):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        # As `belfry ui` does it: from a file, which is another site.
        (file := tmp_path / "open.html").write_text(f'<meta http-equiv="refresh" content="0; url={first_url}">')
        page.goto(file.as_uri(), wait_until="commit")
        page.wait_for_url("**/triggers")
        yield page
    assert faults == []


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def follow(within, name):
    within.get_by_role("link", name=name, exact=True).first.click()


def field(page, label):
    return page.get_by_label(label, exact=True)


@pytest.mark.parametrize("proxied", [True])
def test_paddocks_walk_through_of_a_hook(live, page):
    expect(page.get_by_role("heading", name="No triggers yet")).to_be_visible()
    follow(page, "Add trigger")
    field(page, "Name").fill("tidy-up")
    expect(page.get_by_text("a schedule runs as the keeper")).to_be_visible()
    field(page, "Type").select_option("event")
    field(page, "Event").select_option("onArchive")
    expect(page.get_by_text("it has no tools")).to_be_visible()
    steps = script(call("Write", file_path="log.md", content="tidy"), {"say": f"Tidied. {MARKUP}"})
    field(page, "Prompt").fill(prompt := f"Tidy up. {MARKUP}\n{steps}")
    page.get_by_role("checkbox", name="Write Create files").check()
    warning, bash = page.get_by_text("This grants a shell"), page.get_by_role("checkbox", name="Bash")
    expect(warning).to_be_hidden()
    bash.check()
    expect(warning).to_be_visible()
    bash.uncheck()
    press(page, "Create trigger")

    row = page.locator("#trigger-tidy-up")
    expect(row).to_contain_text(re.compile("Event.*onArchive.*Write.*Disabled", re.DOTALL))
    assert live.get("triggers", "tidy-up")["spec"]["run"] == {"prompt": prompt, "tools": ["Write"]}
    press(row, "Enable")
    expect(row.locator(".badge")).to_have_text("Enabled")

    live.apply(trigger("greeter", run={"tools": ["Read"]}))
    press(page.locator("#trigger-greeter"), "Run now")
    expect(page.locator("#toasts")).to_contain_text("greeter")
    follow(page, "Chats")
    greeting = page.get_by_role("row").filter(has_text="greeter")
    expect(greeting).to_contain_text("Run now")
    with page.expect_request("**/archive") as sent:
        press(greeting, "Archive")
    expect(greeting).to_have_count(0)
    assert page.evaluate("async url => (await fetch(url, {method: 'POST'})).status", sent.value.url) == 200

    hooks_chat = page.get_by_role("row").filter(has_text="tidy-up")
    expect(hooks_chat.locator(".badge")).to_have_text("onArchive")
    hooks_chat.get_by_role("link").click()
    banner = page.locator(".banner")
    expect(banner).to_contain_text("tidy-up was fired by onArchive")
    expect(banner.locator(".chip")).to_have_text(["Write"])
    expect(page.locator(".assistant .text")).to_have_text(f"Tidied. {MARKUP}")
    expect(page.locator(".user .text").first).to_contain_text(f"Tidy up. {MARKUP}")
    expect(page.locator("main img, main script")).to_have_count(0)

    field(page, "Reply").fill(script({"say": "Nothing more to do."}))
    press(page, "Send reply")
    expect(page.locator(".assistant .text").last).to_have_text("Nothing more to do.")
    expect(banner.last).to_contain_text("was fired by a reply")
    expect(banner.last.locator(".chip")).to_have_text(["Write"])

    follow(page, "Timeline")
    expect(page.locator("tbody .badge")).to_have_text(["Reply", "onArchive", "Run now"])
    expect(page.locator("#lane-greeter .coming")).to_have_count(24)
    follow(page, "Cost")
    expect(page.locator(".column").last).to_contain_text("3 runs")


def test_editing_and_the_buttons_of_a_row(ns, page):
    run = {"prompt": f"\nFirst.\n{MARKUP}\n", "idleTimeout": "3m", "tools": ["Grep", "Read"]}
    files = {"project.yaml": "triggers: {owned: {trigger: {type: schedule, interval: 1h}, run: {prompt: Hi.}}}"}
    ns.apply(trigger(cron="0 9 * * *", catchUp="none", run=run), config_map(files), trigger("typo", cron="0 0 31 4 *"))
    expect(page.locator("#trigger-typo")).to_contain_text("April has 30 days")
    follow(page, "probe")
    before = ns.get("triggers", "probe")["spec"]

    field(page, "Cron").fill("61 9 * * *")
    field(page, "Model").fill("haiku")
    press(page, "Save changes")
    expect(field(page, "Cron")).to_be_focused()
    expect(page.locator("#about-cron .fault")).to_contain_text("61")
    expect(field(page, "Model")).to_have_value("haiku")
    field(page, "Cron").fill("30 7 * * mon")
    expect(page.locator("#fires li")).to_contain_text([re.compile("Mon .* 07:30 UTC")] * 5)
    press(page, "Copy as YAML")
    expect(page.locator("#toasts")).to_have_text("Copied as YAML.")
    copied = yaml.safe_load(page.evaluate("navigator.clipboard.readText()"))
    press(page, "Save changes")
    page.wait_for_url("**/triggers")
    before["project"] = "default"
    changed = {"trigger": before["trigger"] | {"cron": "30 7 * * mon"}, "run": before["run"] | {"model": "haiku"}}
    assert ns.get("triggers", "probe")["spec"] == copied["spec"] == before | changed

    owned, row = page.locator("#trigger-owned"), page.locator("#trigger-probe")
    expect(owned).to_contain_text('From the ConfigMap "files"')
    expect(owned.locator("button")).to_have_text(["Pause", "Run now"])
    press(owned, "Pause")
    expect(owned.get_by_role("button", name="Resume")).to_be_focused()

    press(row, "Run now")
    follow(row, "Follow the run")
    press(page, "Cancel run")
    expect(page.locator(".banner .outcome")).to_have_text("Cancelled")
    follow(page, "Triggers")
    field(page, "Search triggers").fill("prob")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    row.locator("summary").click()
    press(row, "Delete")
    expect(page.get_by_role("heading", name="No trigger matches")).to_be_visible()
    assert ns.get("triggers", "probe") is None


def test_only_the_users_own_browser_and_rights_get_through(ns, operator, first_url):
    ns.apply(trigger())
    ns.armed()
    origin = f"http://{urlsplit(first_url).netloc}"
    with httpx2.Client(trust_env=False, timeout=30) as client:
        assert client.get(f"{origin}/?secret=guess").status_code == 403
        cookie = client.get(first_url).headers["set-cookie"]
        assert {"HttpOnly", "SameSite=Strict"} <= set(cookie.split("; "))
        base = origin + re.search(r"Path=(/[^;]+)", cookie)[1]
        path = f"/ui/projects/{ns.name}/default/triggers"
        disable, own = f"{base}{path}/probe/disable", {"Origin": origin}
        foreign = [
            {},
            {"Origin": "http://127.0.0.1:1"},
            own | {"Host": "a.example"},
            own | {"Sec-Fetch-Site": "same-site"},
        ]
        assert [client.post(disable, headers=headers).status_code for headers in foreign] == [403] * 4
        assert httpx2.post(disable, headers=own, trust_env=False).status_code == 403
        for outside in ("/api/projects", "/ui/%2e%2e/api/projects"):
            assert client.get(base + outside).text == "Only the page is served here."

        assert client.get(operator.url + path).status_code == 401
        lister = {"Authorization": f"Bearer {token_of(ns, 'lister', LISTER)}"}
        refused = client.post(f"{operator.url}{path}/probe/disable", headers=lister)
        assert (refused.status_code, "may not patch" in refused.text) == (403, True)
        assert ns.get("triggers", "probe")["spec"]["enabled"]

        assert "frame-ancestors 'none'" in client.get(base + path).headers["content-security-policy"]
        assert client.post(disable, headers=own).headers["location"].startswith("../")
        assert eventually(lambda: not ns.status()["armed"])


def test_triggers_outlast_the_database_and_the_other_tabs_say_why_they_do_not(ns, stopped_operator):
    ns.apply(trigger())
    home = f"{stopped_operator.url}/ui/projects/{ns.name}/default/"
    lister = {"Authorization": f"Bearer {token_of(ns, 'lister', LISTER)}"}
    with PostgreSQL() as server:
        stopped_operator.environment["BELFRY_DATABASE_URL"] = server.new_database()
        stopped_operator.start()
    with httpx2.Client(base_url=home, headers=lister, trust_env=False, timeout=30) as client:
        assert 'id="trigger-probe"' in client.get("triggers").text
        chats = client.get("chats")
        assert (chats.status_code, "The database is down" in chats.text) == (503, True)
