"""Headless Chromium, and the daemon's page in it."""

import contextlib
import os
import shutil

from harness import wait_for
from selenium import webdriver
from selenium.common.exceptions import NoAlertPresentException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage"]


def find_program(name):
    """Given no path, Selenium would try to download the program."""
    path = shutil.which(name)
    assert path, f"the page's tests need {name}, which is not on the PATH"
    return path


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = find_program("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(find_program("chromedriver")), options=options)

    def close(self):
        self.driver.quit()

    def set_screen(self, width=1200, height=900, scheme="light", scale=1):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def open(self, url, model=None):
        self.driver.get("about:blank")
        self.driver.get(url + (f"/#/models/{model}" if model else "/"))

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        """Waits for it to be shown."""
        def shown():
            with contextlib.suppress(StaleElementReferenceException):
                found = self.driver.find_elements(By.CSS_SELECTOR, selector)
                return next((one for one in found if one.is_displayed()), None)

        return wait_for(shown)

    def texts(self, selector):
        """Of those that are shown, as they are now."""
        return self.run("return [...document.querySelectorAll(arguments[0])].filter((one) => one.checkVisibility())"
                        ".map((one) => one.innerText.trim())", selector)

    def rows(self, selector):
        return [[cell.strip() for cell in row.replace("\n", "\t").split("\t")] for row in self.texts(f"{selector} tr")]

    def wait_for_text(self, words, selector="body"):
        wait_for(lambda: any(words in text for text in self.texts(selector)))

    def series(self, selector):
        """The points of each series in a chart. A gap is None."""
        return self.run("const chart = Chart.getChart(arguments[0]);"
                        "return chart.data.datasets.map(({data}) => data.map(({x, y}) => [x, y]))", self.find(selector))

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def paste(self, selector, text):
        """In place of what the field has."""
        self.run("arguments[0].focus(); arguments[0].select()", self.find(selector))
        self.driver.execute_cdp_cmd("Input.insertText", {"text": text})

    def press(self, text, within="main"):
        """Waits for a button with that text to be shown, and clicks it."""
        wait_for(lambda: self.run("return [...document.querySelectorAll(arguments[0])].find((one) => "
                                  "one.checkVisibility() && one.innerText === arguments[1])",
                                  f"{within} button", text)).click()

    def choose(self, selector, text):
        wait_for(lambda: text in self.run("return [...arguments[0].options].map(({text}) => text)",
                                          self.find(selector)))
        Select(self.find(selector)).select_by_visible_text(text)

    def answer(self, agrees=True):
        """Waits for a confirmation, and returns its question."""
        def asked():
            with contextlib.suppress(NoAlertPresentException):
                return self.driver.switch_to.alert

        alert = wait_for(asked)
        question = alert.text
        (alert.accept if agrees else alert.dismiss)()
        return question

    def tab_to(self, name):
        """Presses Tab until the focus is on what a screen reader would call so."""
        for _ in range(80):
            self.type(Keys.TAB)
            if self.driver.switch_to.active_element.accessible_name == name:
                return
        raise AssertionError(f"the keyboard does not reach {name}")

    def complaints(self):
        """What the console has had since the last call, but for the refusals that tests ask for."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    def save(self, path):
        """A picture of the whole page."""
        width, height, scale = self.run("return [innerWidth, document.documentElement.offsetHeight, devicePixelRatio]")
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        self.driver.save_screenshot(str(path))
