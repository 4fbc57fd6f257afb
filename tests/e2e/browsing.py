"""What the tests of the pages share."""

import pytest

PHONE = {"width": 360, "height": 700}
HOSTILE = "<img/src=x/onerror=alert(1)>{{log}}&'"


def assert_fits_a_phone_in_light_and_dark(page):
    page.set_viewport_size(PHONE)
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    assert page.locator("img").count() == 0


def tab_to(page, text):
    for _ in range(50):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == text:
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    pytest.fail(f"the keyboard does not reach {text}")
