import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_the_page_works_offline_sorts_and_shows_hostile_names_as_text(reported, hostile_names):
    address = (reported / "report.html").as_uri()
    problems, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(offline=True)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)

        page.get_by_role("link", name="Leaderboards").click()
        page.get_by_role("link", name="How columns were read").click()
        headings = page.locator("#leaderboard th").all_inner_texts()

        def sorted_by(title):
            page.locator("#leaderboard").get_by_role("button", name=title).click()
            cells = page.locator(f"#leaderboard td:nth-child({headings.index(title) + 1})")
            return cells.all_inner_texts()

        first, second = ([float(text) for text in sorted_by("AUC")] for _ in range(2))
        assert first == sorted(first, reverse=True) != second == sorted(second)
        models = sorted_by("Model")
        assert models == sorted(models)

        columns = page.locator("#columns td:first-child").all_inner_texts()
        assert set(hostile_names.values()) <= set(columns)
        assert hostile_names["amount"] in page.locator("#importance-bars text").all_text_contents()
        assert page.locator("img, b, main script").count() == 0
        browser.close()
    assert problems == []
    assert requests == [address]
