"""One small interface to Chromium and to Firefox. Playwright cannot drive a stock Firefox."""

import base64
import json
import time

from browsers import installed
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

_SHOWN = """
const shown = (selector) => [...document.querySelectorAll(selector)]
  .filter((node) => node.checkVisibility());
"""


class Tab:
    """A subclass has goto, evaluate, press, click_on, resize, back and pdf."""

    def js(self, expression):
        """In the expression, shown(selector) gives the visible elements."""
        return json.loads(self.evaluate(f"{_SHOWN} return JSON.stringify(({expression}) ?? null);"))

    def texts(self, selector):
        return self.js(f"shown({json.dumps(selector)}).map((node) => node.textContent)")

    def until(self, look):
        deadline = time.monotonic() + 20
        while not (found := look()):
            assert time.monotonic() < deadline, self.js("document.body.innerText")[:2000]
            self.pause()
        return found

    def pause(self):
        time.sleep(0.03)

    def see(self, selector, text=""):
        self.until(lambda: any(text in each for each in self.texts(selector)))

    def click(self, selector, text=""):
        self.see(selector, text)
        self.click_on(
            f"{_SHOWN} return shown({json.dumps(selector)})"
            f".find((node) => node.textContent.includes({json.dumps(text)}));"
        )

    def downloaded(self, name):
        path = self.downloads / name
        self.until(lambda: path.exists() and path.stat().st_size)
        return path


class ChromiumTab(Tab):
    def __init__(self, context, downloads):
        self._page, self.downloads = context.new_page(), downloads
        self._page.on("download", self._keep)

    def _keep(self, download):
        download.save_as(self.downloads / "draft")
        (self.downloads / "draft").rename(self.downloads / download.suggested_filename)

    def pause(self):
        self._page.wait_for_timeout(30)

    def goto(self, path, fragment=""):
        self._page.goto("about:blank")
        self._page.goto(path.as_uri() + fragment)

    def evaluate(self, body):
        return self._page.evaluate(f"() => {{ {body} }}")

    def press(self, *keys):
        for key in keys:
            self._page.keyboard.press(key)

    def click_on(self, body):
        self._page.evaluate_handle(f"() => {{ {body} }}").click()

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def back(self):
        self._page.go_back()

    def pdf(self):
        return self._page.pdf()


def started_firefox(folder):
    preferences = {
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
    }
    firefox = Marionette(
        bin=installed("firefox-esr", "firefox"),
        port=0,
        headless=True,
        prefs=preferences,
        gecko_log=str(folder / "firefox.log"),
    )
    firefox.start_session()
    return firefox


class FirefoxTab(Tab):
    def __init__(self, firefox, downloads):
        self._firefox, self.downloads = firefox, downloads
        firefox.set_pref("browser.download.dir", str(downloads))
        self.resize(1280, 720)

    def goto(self, path, fragment=""):
        self._firefox.navigate("about:blank")
        self._firefox.navigate(path.as_uri() + fragment)

    def evaluate(self, body):
        return self._firefox.execute_script(body, sandbox=None)

    def press(self, *keys):
        named = {"PageDown": "PAGE_DOWN", "Backspace": "BACK_SPACE"}
        actions = self._firefox.actions.sequence("key", "keyboard")
        for key in keys:
            held = [getattr(Keys, named.get(k, k.upper())) if k[1:] else k for k in key.split("+")]
            for each in held:
                actions.key_down(each)
            for each in reversed(held):
                actions.key_up(each)
        actions.perform()

    def click_on(self, body):
        self.evaluate(body).click()

    def resize(self, width, height):
        """Its window is never as narrow as a phone, so only the page's own area is."""
        with self._firefox.using_context("chrome"):
            self._firefox.execute_script(
                "const { style } = gBrowser.selectedBrowser;"
                f"style.minWidth = style.maxWidth = '{width}px';"
                f"style.minHeight = style.maxHeight = '{height}px';"
            )

    def back(self):
        self._firefox.go_back()

    def pdf(self):
        return base64.b64decode(self._firefox._send_message("WebDriver:Print", {}, key="value"))
