"""The dashboard in Chromium, its guards, and the metrics."""

import http.client
import http.server
import json
import os
import socket
import threading
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from monitor.harness import (
    LOOPBACK,
    PATIENCE_S,
    alarm,
    program,
    raw,
    running,
    sample_server,
    tcp_source,
    vessel_of,
    wait_for,
)
from playwright.sync_api import expect, sync_playwright
from prometheus_client.parser import text_string_to_metric_families

import shaftline
from shaftline.monitor.outputs.lines import Lines

TOKEN = "0123456789abcdef0123"
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"),
]
PAINTED = """canvases => canvases.length && canvases.every(canvas => {
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    return pixels.some((value, k) => k % 4 == 0 && value < 30 && pixels[k + 2] > 150);  // the first line's blue
})"""


@contextmanager
def served(source, **dashboard):
    with running(vessel_of(source, dashboard={"port": 0, **dashboard})) as monitor:
        monitor.url = monitor.outputs[0].url
        yield monitor


def ask(monitor, path, method="GET", **headers):
    with closing(http.client.HTTPConnection(urlsplit(monitor.url).netloc, timeout=PATIENCE_S)) as link:
        link.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        response = link.getresponse()
        return response.status, response.read()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 768, "height": 1024}, has_touch=True) as tablet:
        page, errors = tablet.new_page(), []
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def test_an_operator_sees_a_fault_appear_looks_at_its_evidence_and_acknowledges(page, faulty_drive):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with sample_server() as server, served(tcp_source(server.getsockname()[1])) as monitor, server.accept()[0] as link:
        link.sendall(raw(faulty_drive.samples[:, :2400]))
        page.goto(monitor.url)
        expect(page.locator(".asset")).to_contain_text("healthy")
        expect(page.locator("#summary")).to_have_text("No alarms")
        assert page.locator(".fault, .doubt").count() == 0
        wait_for(lambda: page.locator("#detail canvas").evaluate_all(PAINTED))

        link.sendall(raw(faulty_drive.samples[:, 2400:]))
        expect(page.locator(".alarm strong")).to_have_text("port: A+")
        expect(page.locator('#detail [data-state="open"]')).to_have_attribute("data-switch", "A+")
        expect(page.locator("#detail")).to_contain_text("max-torque")
        assert page.evaluate("document.documentElement.scrollWidth") <= 768

        wait_for(lambda: monitor.board.history.waveform(1))
        page.locator("#history").get_by_text("Evidence").tap()
        wait_for(lambda: page.locator("dialog canvas").evaluate_all(PAINTED))
        with page.expect_download() as download:
            page.get_by_text("Download the waveform").tap()
        saved = download.value.path().rename(download.value.path().with_suffix(".npz"))
        assert [found.switch for found in shaftline.diagnose(saved).open_switches] == ["A+"]
        page.get_by_text("Close").tap()

        page.get_by_role("button", name="Acknowledge").tap()
        expect(page.locator(".alarm")).to_contain_text("active, acknowledged")
    expect(page.locator("#lost")).to_contain_text("What is shown is old")
    assert all(url.removeprefix("blob:").startswith(monitor.url) for url in requested)


def test_a_token_is_asked_for_and_a_label_stays_text(page, sound_drive):
    with served(sound_drive, token=TOKEN) as monitor:
        monitor.board.begin(alarm("<b>bent</b>", reason="<i>very</i>"))
        monitor.board.end("port", "<b>bent</b>", at_s=2, reason="")
        page.goto(monitor.url)
        expect(page.locator("#login")).to_be_visible()
        assert page.locator(".asset").count() == 0
        page.fill("#token", TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator(".alarm strong")).to_have_text("port: <b>bent</b>")
        expect(page.locator(".alarm")).to_contain_text("cleared, not acknowledged")
        assert page.locator("b, i").count() == 0
        page.get_by_role("button", name="Acknowledge").tap()
        expect(page.locator("#summary")).not_to_contain_text("cleared")


class BlankPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.end_headers()

    def log_message(self, *arguments):
        pass


def test_another_sites_page_cannot_acknowledge(page, faulty_drive):
    attempts = """url => Promise.allSettled([
        fetch(url, {method: "POST", mode: "no-cors"}), fetch(url, {method: "POST", headers: {"x-shaftline": "1"}})])"""
    with served(faulty_drive) as monitor, http.server.ThreadingHTTPServer((LOOPBACK, 0), BlankPage) as other:
        threading.Thread(target=other.serve_forever, args=[0.02], daemon=True).start()
        wait_for(lambda: monitor.board.standing)
        page.goto(f"http://{LOOPBACK}:{other.server_port}/")
        page.evaluate(attempts, url := f"{monitor.url}api/alarms/1/acknowledge")
        other.shutdown()
        assert monitor.board.standing[0].acknowledged_at is None
        page.goto(monitor.url)
        page.evaluate(attempts, url)
        assert monitor.board.standing[0].acknowledged_at is not None


def test_without_a_token_only_its_own_names_and_pages_are_answered(faulty_drive):
    with served(faulty_drive) as monitor:
        wait_for(lambda: monitor.board.standing)
        path = "/api/alarms/1/acknowledge"
        assert ask(monitor, "/api/state", host="elsewhere.example")[0] == 403
        assert ask(monitor, path, "POST")[0] == 403
        assert ask(monitor, path, "POST", x_shaftline="1", origin="http://elsewhere.example")[0] == 403
        assert monitor.board.announced == 1
        assert ask(monitor, "/api/alarms/2/acknowledge", "POST", x_shaftline="1")[0] == 404
        assert ask(monitor, f"/api/alarms/{10**30}")[0] == 422
        assert ask(monitor, path, "POST", x_shaftline="1")[0] == 204
        assert json.loads(ask(monitor, "/api/alarms")[1])[0]["acknowledged_at"]


def test_metrics_give_the_state_to_whoever_has_the_token(faulty_drive):
    with served(faulty_drive, token=TOKEN) as monitor:
        wait_for(lambda: monitor.board.standing and monitor.ended.is_set())
        for path in ("/metrics", "/api/state", "/api/assets/port", "/api/alarms", "/api/alarms/1/waveform.npz"):
            assert ask(monitor, path)[0] == ask(monitor, path, authorization=f"Bearer {TOKEN[:-1]}")[0] == 401
        text = ask(monitor, "/metrics", authorization=f"Bearer {TOKEN}")[1].decode()
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}
    assert (values["shaftline_state", "fault", "port"], values["shaftline_state", "healthy", "port"]) == (1, 0)
    assert values["shaftline_alarm_active", "A+", "fault", "port"] == values["shaftline_alarms_unacknowledged",] == 1
    assert values["shaftline_signal_seconds_total", "in"] == pytest.approx(1.2)


def test_a_stuck_reader_broker_and_browser_hold_up_no_diagnosis(faulty_drive):
    unread, written = os.pipe()
    with sample_server() as samples, sample_server() as mute_broker, os.fdopen(unread, "rb") as pipe:
        mqtt = {"host": LOOPBACK, "port": mute_broker.getsockname()[1]}
        vessel = vessel_of(tcp_source(samples.getsockname()[1]), mqtt=mqtt, dashboard={"port": 0})
        with (
            running(vessel, outputs=lambda monitor: [Lines(monitor, as_json=True, descriptor=written)]) as monitor,
            socket.create_connection((LOOPBACK, urlsplit(monitor.outputs[1].url).port)) as stuck_browser,
            samples.accept()[0] as link,
        ):
            stuck_browser.sendall(b"GET /page.js HTTP/1.1\r\nhost: localhost\r\n\r\n" * 50 + b"GET /api")
            monitor.board.begin(alarm("long", reason="x" * 2_000_000))  # more than a pipe holds
            link.sendall(raw(faulty_drive.samples))
            wait_for(lambda: len(monitor.board.standing) == 2)
            assert [json.loads(pipe.readline())["alarm"] for _ in range(2)] == ["long", "A+"]
            mute_broker.close()
    os.close(written)
