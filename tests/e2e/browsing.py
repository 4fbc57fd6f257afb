"""What the tests of the pages share."""

import subprocess

import pytest
from toy_project import BUILD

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


def paste(user, command, env=None):
    """Runs a printed command in a shell, in another folder than the one where it was made."""
    variables = {**user.env, **(env or {}), "PATH": f"{BUILD / 'bin'}:{user.env['PATH']}"}
    done = subprocess.run(
        ["sh", "-c", command], env=variables, cwd="/", capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def tab_to(page, text):
    for _ in range(50):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == text:
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    pytest.fail(f"the keyboard does not reach {text}")
